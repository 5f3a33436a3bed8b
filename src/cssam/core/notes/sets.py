"""Notes on gene sets."""

from cssam.core.notes import Kind, Level

SETS_READ = Kind(
    "gene_sets_read",
    Level.STEP,
    "Read {sets:#gene set} from {file}. The data holds {found:,} of their {members:#gene}.",
)
FEW_MEMBERS_FOUND = Kind(
    "few_set_members_found",
    Level.NOTICE,
    "The data holds only {found:,} of the {members:#gene} in {file}, and lacks {missing}. Unless "
    "it is a small panel, check that the sets are for its organism.",
)
SETS_TESTED = Kind(
    "gene_sets_tested",
    Level.STEP,
    "Tested the gene sets that hold at least {fewest} of the tested genes, and at most half.",
    "Gene sets that held at least {fewest} of the tested genes, and at most half of them, were "
    "scored by how far their genes' statistics lay from those of the other genes, with each gene "
    "counted once. Each score was standardised by its distribution over relabellings of the "
    "samples, and those distributions were pooled across sets to give p values and "
    "Benjamini-Hochberg false discovery rates.",
)
NO_SET_TESTED = Kind(
    "no_gene_set_tested",
    Level.NOTICE,
    "No gene set was tested in the lists of {test}: none holds at least {fewest} of its "
    "{genes:#tested gene}, and at most half.",
)
NO_TEST_FOR_SETS = Kind(
    "no_test_for_gene_sets",
    Level.CAUTION,
    "No gene set was tested, as none of the tests that they rest on was run. Add one of {tests} "
    "to `tests`.",
)
