"""RMA: from CEL files to log2 expression."""
