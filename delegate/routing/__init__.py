"""Distinguish a request to delegate from mere talk about a vendor, in Korean and English."""
