"""All SQL. A subject's module holds its tables and its statements; the caller owns the transaction."""
