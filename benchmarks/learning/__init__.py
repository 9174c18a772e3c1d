"""The learning code's speed and memory, against another checkout, torch and two peers."""
