"""Everyday Chinese and English, read with no model: numbers, amounts, times and clauses. It knows no feature."""
