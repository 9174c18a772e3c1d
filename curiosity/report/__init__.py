"""Markdown and figures, made from a record alone."""
