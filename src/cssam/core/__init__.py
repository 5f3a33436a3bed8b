"""What every layer shares: errors, names, notes, settings and the stages' tables."""
