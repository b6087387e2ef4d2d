"""Files as people save them, to passages of plain text."""
