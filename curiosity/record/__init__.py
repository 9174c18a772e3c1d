"""`claims.json`: its schema, storage, migration and merging."""
