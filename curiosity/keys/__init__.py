"""What a run depends on: code, values, libraries and files."""
