"""Read logs, transcripts and prices, and calculate figures from them."""
