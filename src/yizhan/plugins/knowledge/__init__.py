"""The knowledge base: keeping documents in it, and answering from them."""
