import pandas as pd

from benchmarks.proportions import BLOOD, WHOLE_BLOODS, load, rat_mixtures
from cssam.prepare.proportions.find import find_proportions


def test_blood_markers_follow_the_coulter_counts(shared):
    counts = pd.read_csv(shared / "data/GSE20300_cell_counts.tsv", sep="\t", index_col=0) / 100
    estimate = find_proportions(BLOOD, load({"geo": "GSE20300"})[0]).fractions
    counts = counts[estimate.columns]
    # A floor under what docs/methods/proportions.md reports, in the order of the columns.
    assert (estimate.corrwith(counts) > [0.79, 0.8, 0.7]).all()
    assert ((estimate - counts).abs().mean() < [0.11, 0.1, 0.1]).all()


def test_the_rat_mixtures_are_recovered_from_the_pure_tissues(shared):
    estimate, known = rat_mixtures()
    assert estimate.corrwith(known).min() > 0.99
    assert (estimate - known).abs().mean().max() < 0.05


def test_sorted_cells_find_the_neutrophilia_of_sepsis(shared):
    bloods, cells = load(WHOLE_BLOODS)
    fractions = find_proportions(WHOLE_BLOODS["proportions"], bloods, cells).fractions
    assert set(fractions) == {"Neutrophils", "Monocytes", "Lymphocytes"}
    assert fractions.min(axis=None) > 0.01
    is_septic = bloods.samples["diseasestatus"] == "Sepsis"
    assert fractions["Neutrophils"][is_septic].min() > fractions["Neutrophils"][~is_septic].max()
