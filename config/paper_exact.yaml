# The paper's cell-type test over all 1,307,504 relabellings, so with no Monte Carlo error.
datasets:
  kidney_exact:
    geo: GSE20300
    as_published: true
    normalize: none
    samples: ../resources/GSE20300_cell_counts.tsv
    group: {column: transplant state, reference: Stable}
    proportions: {columns: [Monocytes, Lymphocytes, Neutrophils, Basophils, Eosinophils]}
    tests: [cell_type]
    top_variable: 5000
    permutations: all
