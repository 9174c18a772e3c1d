"""Get runs: the runner, its dispatcher and the store."""
