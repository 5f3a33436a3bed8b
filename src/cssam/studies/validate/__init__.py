"""Check deconvolution against pure samples of each cell type."""
