"""Office work through the makers' own programs, as the person who is signed in to them."""
