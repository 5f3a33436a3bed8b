from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cssam.core.dataset import Dataset
from cssam.core.errors import InputError
from cssam.prepare.proportions import blood
from cssam.prepare.proportions.find import find_proportions
from cssam.prepare.proportions.unmix import unmix

TYPES = ["A", "B", "C"]
MARKERS = pd.read_csv(blood.MARKERS, sep="\t", dtype={"entrez": str})


def dataset_of(linear, symbols=None, **columns):
    symbols = pd.Series("" if symbols is None else symbols, linear.index)
    return Dataset(np.log2(linear), pd.DataFrame(columns, linear.columns), symbols)


@pytest.fixture
def study():
    """Profiles in which genes 0-19 mark A, 20-39 B and 40-59 C; shares; and noisy mixtures."""
    rng = np.random.default_rng(1)
    levels = rng.lognormal(4, 0.5, (600, 1)) * np.ones(3)
    levels[:60] *= np.repeat(np.eye(3), 20, axis=0) * 10 + 0.02
    profiles = pd.DataFrame(levels / levels.mean(axis=0) * 100, columns=TYPES).rename("G{}".format)
    shares = pd.DataFrame(rng.dirichlet([5, 3, 2], 30), columns=TYPES).rename("s{}".format)
    return profiles, shares, profiles @ shares.T * rng.lognormal(0, 0.05, (600, 30))


def error(found, shares):
    return (found.fractions - shares).abs().max(axis=None)


@given(seed=st.integers(0, 1000), types=st.integers(2, 6))
def test_unmix_recovers_exact_mixtures_at_any_scale(seed, types):
    rng = np.random.default_rng(seed)
    profiles, shares = rng.lognormal(3, 2, (80, types)), rng.dirichlet(np.ones(types), 2)
    amounts, fits = unmix(profiles, np.log2(profiles @ shares.T + 5) + rng.normal(0, 5, 2))
    np.testing.assert_allclose(amounts / amounts.sum(axis=1, keepdims=True), shares, atol=1e-3)
    assert fits.min() > 0.999


@pytest.mark.parametrize("scale", [np.asarray, np.log2])
def test_a_signature_survives_gaps_and_changed_genes(tmp_path, study, scale):
    profiles, shares, mixtures = study
    profiles[:60].apply(scale).to_csv(tmp_path / "s.csv")
    mixtures.iloc[:2] *= 20
    mixtures.iloc[25, 3] = np.nan
    found = find_proportions({"signature": tmp_path / "s.csv"}, dataset_of(mixtures))
    assert error(found, shares) < 0.03
    assert found.estimated
    assert found.features_used == tuple(profiles.index[:60])


def test_whole_profiles_leave_most_genes_to_be_tested(tmp_path, study):
    profiles, shares, mixtures = study
    profiles.to_csv(tmp_path / "s.csv")
    found = find_proportions({"signature": tmp_path / "s.csv"}, dataset_of(mixtures))
    assert error(found, shares) < 0.03
    assert set(found.features_used) <= set(profiles.index[:60])


def test_an_absent_cell_type_is_dropped_with_a_note(tmp_path, study):
    profiles, shares, _ = study
    profiles[:60].to_csv(tmp_path / "s.csv")
    mixtures = dataset_of(profiles @ shares.assign(C=0).T)
    found = find_proportions({"signature": tmp_path / "s.csv"}, mixtures)
    assert list(found.fractions) == ["A", "B"]
    assert found.notes[-1].endswith("in every sample: C.")


def test_a_signature_that_does_not_suit_is_refused(tmp_path, study):
    profiles, _, mixtures = study
    profiles[:60].to_csv(tmp_path / "s.csv")
    settings = {"signature": tmp_path / "s.csv"}
    with pytest.raises(InputError, match=r"shares only 0 genes.*`annotation`"):
        find_proportions(settings, dataset_of(mixtures.rename("probe_{}".format)))
    with pytest.raises(InputError, match="No mixture of"):
        find_proportions(settings, dataset_of(mixtures[::-1].set_axis(mixtures.index)))


def test_sorted_cells_on_another_platform_with_one_mislabelled(study):
    profiles, shares, mixtures = study
    cells = profiles[[*"AAB", *"BBB", *"CCC"]].set_axis(range(9), axis=1) * np.repeat([1, 4, 2], 3)
    reference = dataset_of(cells.rename("p_{}".format), profiles.index, kind=[*"AaABBBCCC"])
    found = find_proportions({"reference": {"column": "Kind"}}, dataset_of(mixtures), reference)
    assert error(found, shares) < 0.03


def test_own_markers_are_scaled_by_the_samples(tmp_path, study):
    profiles, shares, mixtures = study
    mixtures.iloc[:20] *= 3
    lists = pd.DataFrame(profiles.index[:60].to_numpy().reshape(3, 20).T, columns=TYPES)
    lists.to_csv(tmp_path / "m.csv", index=False)
    found = find_proportions({"markers": tmp_path / "m.csv"}, dataset_of(mixtures))
    assert error(found, shares) < 0.03
    with pytest.raises(InputError, match="no marker of A"):
        find_proportions({"markers": tmp_path / "m.csv"}, dataset_of(mixtures[20:]))


def blood_of(usual):
    """The markers' levels in bloods whose cells vary about `usual`, and those cells' shares."""
    rng = np.random.default_rng(2)
    cells = pd.DataFrame(rng.lognormal(0, 0.4, (41, 5)), columns=usual.index) * usual
    rna = (cells * blood.RNA_PER_CELL)[MARKERS["cells"]].T.set_axis(MARKERS.index)
    levels = rna.mul(MARKERS["cpm"], axis=0) * rng.lognormal(0, 0.1, rna.shape)
    shares = pd.DataFrame({name: cells[of].sum(axis=1) for name, of in blood.CELL_TYPES.items()})
    return levels, shares.div(shares.sum(axis=1), axis=0)


@pytest.mark.parametrize(
    "ids",
    [MARKERS["symbol"], MARKERS["entrez"], MARKERS["ensembl"], MARKERS["ensembl"] + ".12"],
)
def test_blood_markers_under_each_kind_of_id(ids):
    levels, shares = blood_of(blood.HEALTHY)
    found = find_proportions({"markers": "blood"}, dataset_of(levels.set_axis(ids)))
    assert error(found, shares) < 0.05
    assert found.features_used == tuple(ids)


def test_every_probe_set_of_a_marker_counts_as_used():
    levels, shares = blood_of(blood.HEALTHY)
    probes = pd.concat([levels * 0 + 0.01, levels, levels[:1] * 0 + 1e6, levels[:1]])
    symbols = [*MARKERS["symbol"], *MARKERS["symbol"], f"X /// {MARKERS['symbol'][0]}", "ACTB"]
    probes.index = [f"{number}_at" for number in range(len(probes))]
    found = find_proportions({"markers": "blood"}, dataset_of(probes, symbols))
    assert error(found, shares) < 0.05
    assert found.features_used == tuple(probes.index[:-1])


def test_calibration_removes_most_of_a_platforms_bias(monkeypatch):
    levels, shares = blood_of(blood.HEALTHY)
    levels[MARKERS["cells"] == "Neutrophils"] /= 4
    dataset = dataset_of(levels.set_axis(MARKERS["symbol"]))
    calibrated = find_proportions({"markers": "blood"}, dataset)
    monkeypatch.setattr(blood, "PLATFORM_SHARE", 0)
    uncalibrated = find_proportions({"markers": "blood"}, dataset)
    assert error(calibrated, shares) < error(uncalibrated, shares) / 2


def test_mononuclear_cells_are_not_pulled_toward_whole_blood():
    levels, shares = blood_of(blood.HEALTHY * [0.01, 1, 1, 1, 1])
    found = find_proportions({"markers": "blood"}, dataset_of(levels.set_axis(MARKERS["symbol"])))
    assert error(found, shares) < 0.03
    assert "not calibrated" in found.notes[-1]


def test_blood_markers_refuse_what_is_not_human_blood():
    levels = blood_of(blood.HEALTHY)[0].set_axis(MARKERS["symbol"])
    others = pd.DataFrame(5000.0, [str(spot) for spot in range(1, 60_000)], levels.columns)
    mouse = dataset_of(levels)
    for dataset, cause in (
        (replace(mouse, symbols=levels.index.to_series().str.capitalize()), "mouse's"),
        (dataset_of(pd.concat([levels, others])), "do not look like"),
        (dataset_of(others), "too few of the blood markers"),
    ):
        with pytest.raises(InputError, match=cause):
            find_proportions({"markers": "blood"}, dataset)
