"""From values as they were read to normalised expression and cell proportions."""
