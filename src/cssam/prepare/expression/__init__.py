"""Put a dataset's values on a log2 scale on which samples compare."""
