"""Track what calls cost, in the ledger and against the monthly budget."""
