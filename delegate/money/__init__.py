"""What calls cost: the ledger and the monthly budget."""
