"""Images, voice and files, to text."""
