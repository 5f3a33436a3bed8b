"""What every layer shares: errors, names, notes, settings and the tables that pass between stages."""
