"""What works on a task. An agent knows no track, and gets neither the ledger nor a private field."""
