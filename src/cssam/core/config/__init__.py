"""Read a config, and refuse what is wrong with it before any work starts."""
