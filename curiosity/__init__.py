"""Turn claims about reinforcement learning into statistical tests."""
