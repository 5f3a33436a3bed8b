from dataclasses import replace

import pandas as pd
import pytest

from cssam.io.results.folder import read_result
from cssam.shipped import ROOT
from cssam.studies.paper import rules
from cssam.studies.paper.claims import Claim, claim_table, group_claims


@pytest.mark.parametrize(
    ("statement", "agreeing", "disagreeing"),
    [
        (rules.exactly(0), [0], [1]),
        (rules.at_least(0.24), [0.24, 0.9], [0.2399]),
        (rules.at_most(0.15), [0.15], [0.1501]),
        (rules.above(0.95), [0.9501], [0.95]),
        (rules.correlation_near(0.92), [0.901, 0.939], [0.899, 0.941]),
        (rules.count_near(137), [103, 171], [102, 172]),
    ],
)
def test_agreement_is_judged_before_rounding_and_never_without_a_number(
    statement, agreeing, disagreeing
):
    claims = [Claim("", statement, value) for value in [*agreeing, *disagreeing, float("nan")]]
    expected = ["yes"] * len(agreeing) + ["no"] * (len(disagreeing) + 1)
    assert list(claim_table(claims, simulated=False)["agrees"]) == expected


def test_a_cell_type_that_the_dataset_lacks_is_not_measured(demo):
    result = read_result(demo / "simulated_kidney")
    renamed = replace(result, summary=result.summary.replace("Monocytes", "Macrophages"))
    table = claim_table(list(group_claims(renamed, result.summary)), simulated=False)
    about_monocytes = table[table["claim"].str.contains("monocytes")]
    assert about_monocytes[["measured", "agrees"]].to_numpy().tolist() == [["", "no"]] * 4


@pytest.mark.parametrize(
    ("words", "low", "high", "agrees"),
    [
        ("(Liver)", 0.935, 0.935, "yes"),
        ("(Brain)", 0.959, 0.959, "yes"),
        ("(Lung)", 0.954, 0.954, "yes"),
        ("Figure S1", 0.951, 0.951, "yes"),
        ("Brain above Liver", 0.969, 0.969, "yes"),
        ("Figure S4", 0.943, 0.973, "yes"),
        ("mixtures of the tissues", 11, 11, "no"),
        ("least P", 0.248, 0.249, "yes"),
        ("whole blood", 0, 0, "yes"),
        ("least FDR in monocytes", 0.16, 0.19, "no"),
        ("genes in monocytes at FDR 0.15", 0, 0, "no"),
        ("genes in monocytes at FDR 0.3", 700, 760, "yes"),
        ("genes in neutrophils at FDR 0.3", 3, 20, "no"),
    ],
)
def test_the_real_data_give_the_known_figures(paper, words, low, high, agrees):
    claims = pd.read_csv(paper / "paper/claims.tsv", sep="\t")
    rows = claims[claims["claim"].str.contains(words, regex=False)]
    assert set(rows["agrees"]) == {agrees}
    assert rows["measured"].between(low, high).all()


def test_the_shipped_cell_counts_are_the_published_ones(shared):
    name = "GSE20300_cell_counts.tsv"
    assert (ROOT / "resources" / name).read_text() == (shared / "data" / name).read_text()
