"""The record: logs, transcripts, prices and the figures drawn from them."""
