"""Put on a run's PYTHONPATH, so that the Pythons that it starts join its journal."""
