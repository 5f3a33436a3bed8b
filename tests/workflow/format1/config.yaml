datasets:
  blood:
    expression: expression.tsv
    group:
      column: smoker
      reference: no
    normalize: none
    permutations: 100
    proportions:
      columns:
      - Neutrophils
      - Lymphocytes
      - Monocytes
    samples: samples.tsv
    tests:
    - whole_tissue
    - cell_type
