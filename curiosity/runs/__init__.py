"""Arms, run keys, the store and the workers. Kept empty so that its light modules load fast."""
