"""Missions for GPT and Gemini: routes, vendors, the ledger and the budget."""
