"""From arms to findings: read per-seed values, look at them in turn, and keep a record."""
