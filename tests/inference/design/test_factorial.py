from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cssam
from cssam.core.errors import InputError
from cssam.core.settings import Study
from cssam.inference.design.build import build_design
from tests.simulated import AS_GIVEN

GENOTYPES = ["B6", "F1", "BTBR"]
SETTINGS = {"weight": {"reference": "lean"}, "strain": {"genotypes": GENOTYPES}}
TERMS = [
    "weight: obese vs lean",
    "strain: additive",
    "strain: dominance",
    "(weight: obese vs lean) x (strain: additive)",
    "(weight: obese vs lean) x (strain: dominance)",
]
# Each term's weights over lean B6, F1, BTBR and obese B6, F1, BTBR.
WEIGHTS = np.array(
    [
        np.kron(weight, strain)
        for weight, strain in [
            ([-1, 1], [1 / 3] * 3),
            ([0.5, 0.5], [-1, 0, 1]),
            ([0.5, 0.5], [-0.5, 1, -0.5]),
            ([-1, 1], [-1, 0, 1]),
            ([-1, 1], [-0.5, 1, -0.5]),
        ]
    ]
)


def mice(replicates):
    cells = pd.DataFrame(product(["lean", "obese"], GENOTYPES), columns=["weight", "strain"])
    return cells.loc[cells.index.repeat(replicates)].reset_index(drop=True).rename(index=str)


def design_of(samples, factors=SETTINGS, **settings):
    return build_design(samples, None, Study(factors=factors, **settings))


def layouts_of(samples, factors=SETTINGS):
    return [question.layout for question in design_of(samples, factors).questions]


def analyze(arrays, samples, factors=SETTINGS, **settings):
    settings |= {"samples": samples, "factors": factors, "permutations": 300, "threads": 1}
    genes = cssam.analyze(pd.DataFrame(arrays.T).rename(columns=str), **AS_GIVEN | settings).genes
    return {name: rows.reset_index() for name, rows in genes.groupby("contrast", sort=False)}


def noise(samples):
    rng = np.random.default_rng(0)
    levels = np.r_[rng.normal(7, 0.5, 50), rng.normal(7, 2, 1950)]
    return rng.normal(levels, 0.15, (samples, 2000))


def test_the_slides_design_has_five_orthogonal_terms():
    terms = layouts_of(mice(2))
    assert [term.name for term in terms] == TERMS
    assert terms[2].labels == ("B6 + BTBR", "F1")
    assert terms[3].labels[1] == "lean/B6 + obese/BTBR"
    columns = np.array([np.ones(12), *(term.contrast - term.contrast.mean() for term in terms)])
    products = columns @ columns.T
    np.testing.assert_allclose(products, np.diag(np.diag(products)), atol=1e-12)


@given(st.lists(st.integers(1, 4), min_size=6, max_size=6))
def test_coefficients_are_contrasts_of_cell_means_however_unbalanced(replicates):
    cells = np.repeat(np.arange(6), replicates)
    values = np.random.default_rng(0).normal(size=len(cells))
    means = np.bincount(cells, values) / replicates
    for term, weights in zip(layouts_of(mice(replicates)), WEIGHTS, strict=True):
        design = np.column_stack([term.contrast, term.nuisance, np.ones(len(cells))])
        assert np.linalg.lstsq(design, values)[0][0] == pytest.approx(weights @ means)
        assert (term.sides == np.sign(weights[cells])).all()


@pytest.mark.parametrize(
    ("replicates", "source"),
    [(1, "p-values"), (4, "relabelling"), ([3, 5, 4, 6, 3, 4], "relabelling")],
)
def test_each_term_finds_its_own_genes(replicates, source):
    samples = mice(replicates)
    cells = np.repeat(np.arange(6), replicates)
    arrays = noise(len(samples))
    for number, weights in enumerate(WEIGHTS):
        arrays[:, 10 * number : 10 * number + 10] += np.sign(weights[cells, None]) * np.abs(
            weights[cells, None] / np.abs(weights).max()
        )
    lists = analyze(arrays, samples)
    assert list(lists) == TERMS
    for number, genes in enumerate(lists.values()):
        own = genes.index // 10 == number
        assert set(genes["significance"]) == {source}
        assert (genes["statistic"][own] > 6).all()
        assert genes["called"][own].all()
        assert genes["called"][~own].sum() <= 2


def test_noisy_genes_are_not_called_in_an_unreplicated_factorial():
    arrays = noise(6)
    arrays[:, -100:] += np.random.default_rng(1).normal(0, 0.8, (6, 100))
    lists = analyze(arrays, mice(1))
    assert sum(genes["statistic"].abs().gt(6).sum() for genes in lists.values()) > 50
    assert sum(genes["called"].sum() for genes in lists.values()) <= 2


def test_probabilities_stand_in_for_genotypes():
    rng = np.random.default_rng(1)
    probabilities = pd.DataFrame(rng.dirichlet([0.3] * 3, 30), columns=["AA", "AB", "BB"])
    arrays = noise(30)
    arrays[:, :10] += (probabilities @ [-0.5, 0, 0.5]).to_numpy()[:, None]
    arrays[:, 10:20] += probabilities[["AB"]].to_numpy()
    samples = (100 * probabilities).map("{:.1f}".format).rename(index=str)
    factors = {"qtl": {"probabilities": ["AA", "AB", "BB"]}}
    for number, genes in enumerate(analyze(arrays, samples, factors).values()):
        own = genes.index // 10 == number
        assert genes["called"][own].all()
        assert genes["called"][~own].sum() <= 2
        assert genes["fold_change"][own].median() == pytest.approx(2, rel=0.15)


def test_sidak_runs_over_genes_and_terms():
    genes = analyze(noise(6), mice(1))[TERMS[0]]
    np.testing.assert_allclose(genes["p_sidak"], 1 - (1 - genes["p"]) ** (2000 * 5), atol=1e-9)


def test_a_plain_factor_compares_each_level_with_its_reference():
    terms = layouts_of(mice(1), {"Strain": {"reference": "f1"}})
    assert [term.name for term in terms] == ["Strain: B6 vs F1", "Strain: BTBR vs F1"]


def test_what_is_left_out_is_noted():
    samples = mice(2)
    samples.loc[["0", "1"], "strain"] = ""
    design = design_of(samples)
    assert design.contrasts == TERMS[:3]
    assert len(design.questions[0].layout.samples) == 10
    assert [note.kind for note in design.notes] == ["unassigned_samples", "interaction_left_out"]


def test_the_tests_that_are_named_run_on_every_term():
    lists = analyze(noise(18), mice(3), tests=["whole_tissue"])
    assert {name: set(genes["test"]) for name, genes in lists.items()} == {
        key: {"whole_tissue"} for key in TERMS
    }


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"diet": None}, "not one of the sample columns"),
        ({"weight": {"reference": "thin"}}, "lean, obese"),
        ({"strain": {"genotypes": ["B6", "BTBR"]}}, "each of its levels once"),
        ({"weight": None, "cage": None}, "cannot be told apart"),
        ({"lab": None}, "two levels or more"),
        ({"qtl": {"probabilities": ["AA", "BB"]}}, "sum to 1"),
    ],
)
def test_refusals(settings, message):
    samples = mice(1).assign(cage=list("aaabbb"), lab="ours", AA="0.3", BB="0.3")
    with pytest.raises(InputError, match=message):
        design_of(samples, settings)


def test_a_term_that_the_blocks_hide_is_left_out():
    design = design_of(mice(2), block="weight")
    assert design.contrasts == TERMS[1:]
    assert any("weight: obese vs lean: it cannot be told apart" in note for note in design.notes)
