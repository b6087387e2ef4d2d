"""What a model can do: each tool is one typed function with a declared effect."""
