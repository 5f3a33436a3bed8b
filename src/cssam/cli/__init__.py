"""The `cssam` command, and what it shows in the terminal."""
