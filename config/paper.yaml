# Shen-Orr et al. (2010), Nature Methods 7:287-289. docs/paper.md compares the results with theirs.
paper: {mixtures: rat, groups: kidney}

datasets:
  rat:
    geo: GSE19830
    as_published: true
    normalize: none # deposited as RMA
    proportions: {parse: tissue} # "5 % Liver / 25 % Brain / 70 % Lung"
    validate: pure_samples

  kidney:
    geo: GSE20300
    as_published: true # for your own data, leave this out
    normalize: none # deposited as RMA
    samples: ../resources/GSE20300_cell_counts.tsv # the paper's Supplementary Table 3
    group: {column: transplant state, reference: Stable}
    proportions: {columns: [Monocytes, Lymphocytes, Neutrophils, Basophils, Eosinophils]}
    tests: [whole_tissue, cell_type, adjusted, omnibus]
    top_variable: 5000 # where the paper's axes end
    permutations: 100000
    seed: 1
