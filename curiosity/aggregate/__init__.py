"""From many arms on many tasks to the tables and figures of a paper."""
