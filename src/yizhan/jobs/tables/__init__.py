"""Tables, and the statements on them. The caller owns the transaction."""
