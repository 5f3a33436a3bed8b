"""What each plot shows, as data. The page draws it as SVG, and `figures` with matplotlib."""
