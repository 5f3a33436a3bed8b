# The paper's two designs with SIMULATED expression. `cssam demo` writes these inputs, and the truth.
paper: {mixtures: simulated_rat, groups: simulated_kidney}

datasets:
  simulated_rat:
    simulated: true
    as_published: true
    expression: simulated_rat_expression.tsv
    samples: simulated_rat_samples.tsv
    normalize: none
    proportions: {parse: tissue}
    validate: pure_samples

  simulated_kidney:
    simulated: true
    as_published: true
    expression: simulated_kidney_expression.tsv
    samples: simulated_kidney_samples.tsv
    normalize: none
    group: {column: transplant state, reference: Simulated stable}
    proportions: {columns: [Monocytes, Lymphocytes, Neutrophils, Basophils, Eosinophils]}
    permutations: 2000
