"""Delegate missions to GPT and Gemini, with routing, a ledger and a budget."""
