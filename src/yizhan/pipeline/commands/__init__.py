"""How slash commands run, and those that belong to no feature of their own."""
