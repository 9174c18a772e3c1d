"""`claims.json`, and the markdown and figures that are rendered from it alone."""
