"""Gene sets: which of them stand out from the other genes, judged by the same relabellings."""
