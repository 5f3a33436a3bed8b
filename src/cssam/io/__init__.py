"""Read and write files: tables, GEO, CEL files and the results folder."""
