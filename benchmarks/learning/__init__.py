"""The learning code's speed and memory, against the plain torch agents and two peers."""
