"""From a study's settings to the comparisons that are tested, and what cannot be."""
