import shutil

import pandas as pd
import pytest
import yaml

from benchmarks import proportions as real
from cssam.core.errors import InputError
from tests.mixtures import kinds


def agreement(estimate, known):
    return estimate.corrwith(known), (estimate - known).abs().mean()


def test_blood_markers_follow_the_coulter_counts(shared):
    r, errors = agreement(*real.kidney_bloods(real.BLOOD))
    # A floor under what docs/methods/proportions.md reports, in the order of the columns.
    assert (r > [0.79, 0.8, 0.7]).all()
    assert (errors < [0.115, 0.09, 0.04]).all()


def test_a_study_of_few_neutrophils_does_not_look_healthy(shared):
    six = real.coulter_counts()["Neutrophils"].nsmallest(6).index
    estimate, known = real.kidney_bloods(real.BLOOD, six)
    assert abs((estimate - known)["Neutrophils"].mean()) < 0.12


def test_colon_does_not_pass_for_blood(shared):
    with pytest.raises(InputError, match="solid tissue"):
        real.load(geo="GSE4107", proportions=real.BLOOD)


def test_the_rat_mixtures_are_recovered_from_the_pure_tissues(shared):
    r, errors = agreement(*real.rat_mixtures())
    assert r.min() > 0.99
    assert errors.max() < 0.05


def test_sorted_cells_find_the_neutrophilia_of_sepsis(shared):
    bloods, found = real.load(**real.WHOLE_BLOODS, proportions=real.SORTED)
    fractions = found.fractions
    assert set(fractions) == set(found.profiles) == {"Neutrophils", "Monocytes", "Lymphocytes"}
    assert fractions.min(axis=None) > 0.01
    is_septic = bloods.samples["diseasestatus"] == "Sepsis"
    assert fractions["Neutrophils"][is_septic].min() > fractions["Neutrophils"][~is_septic].max()


def test_single_cells_follow_the_flow_counts(shared):
    pytest.importorskip("anndata")
    r, errors = agreement(*real.flow_mixtures())
    assert r.mean() >= 0.7
    assert errors.mean() <= 0.056


@pytest.mark.skipif(not shutil.which("Rscript"), reason="needs R")
def test_methylation_agrees_with_the_robust_fit_in_r(shared):
    r, errors = agreement(*real.methylation())
    assert r.min() > 0.99
    assert errors.max() < 0.002


def case(shared, name, **changes):
    folder = shared / "cases" / name
    settings = yaml.safe_load((folder / "config.yaml").read_text())["datasets"]["study"]
    source = {key: str(folder / file) for key, file in settings.pop("proportions").items()}
    files = {key: str(folder / file) for key, file in settings.items()}
    found = real.load(**files, proportions=source | changes)[1]
    return found, pd.read_csv(
        shared / "cases/proportions_flowjo_export/true_proportions.csv", index_col=0
    )


@pytest.mark.parametrize(
    "name", ["negative_fold_change", "symbol_and_entrez_columns", "type_with_only_shared_genes"]
)
def test_the_marker_cases(shared, name):
    found, known = case(shared, f"markers_{name}")
    assert list(found.fractions) == list(known)
    assert found.fractions.corrwith(known).min() > 0.95
    told = {
        "negative_fold_change": "markers_not_raised",
        "type_with_only_shared_genes": "no_own_marker",
    }
    assert told[name] in kinds(found) if name in told else len(found.features_used) == 15


@pytest.mark.parametrize(
    ("name", "rest"),
    [
        ("cibersortx_absolute", "other"),
        ("flowjo_export", "other"),
        ("flow_ungated_rest", "rescale"),
    ],
)
def test_the_cytometry_cases(shared, name, rest):
    found, known = case(shared, f"proportions_{name}", rest=rest)
    pd.testing.assert_frame_equal(found.fractions, known, atol=2e-3)
