"""Skills: instructions, and perhaps scripts, that the model is given only when they are relevant."""
