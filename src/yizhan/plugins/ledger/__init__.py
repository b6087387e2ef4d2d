"""A personal ledger: expenses and income from everyday words, in exact decimals."""
