from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from cssam.core.errors import InputError
from cssam.prepare.proportions import blood
from tests.mixtures import dataset_of, error, estimate

MARKERS = pd.read_csv(blood.MARKERS, sep="\t", dtype={"entrez": str})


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
    found = estimate({"markers": "blood"}, dataset_of(levels.set_axis(ids)))
    assert error(found, shares) < 0.05
    assert found.features_used == tuple(ids)


def test_every_probe_set_of_a_marker_counts_as_used():
    levels, shares = blood_of(blood.HEALTHY)
    probes = pd.concat([levels * 0 + 0.01, levels, levels[:1] * 0 + 1e6, levels[:1]])
    symbols = [*MARKERS["symbol"], *MARKERS["symbol"], f"X /// {MARKERS['symbol'][0]}", "ACTB"]
    probes.index = [f"{number}_at" for number in range(len(probes))]
    found = estimate({"markers": "blood"}, dataset_of(probes, symbols))
    assert error(found, shares) < 0.05
    assert found.features_used == tuple(probes.index[:-1])


def test_calibration_removes_most_of_a_platforms_bias(monkeypatch):
    levels, shares = blood_of(blood.HEALTHY)
    levels[MARKERS["cells"] == "Neutrophils"] /= 4
    dataset = dataset_of(levels.set_axis(MARKERS["symbol"]))
    calibrated = estimate({"markers": "blood"}, dataset)
    monkeypatch.setattr(blood, "PLATFORM_SHARE", 0)
    uncalibrated = estimate({"markers": "blood"}, dataset)
    assert error(calibrated, shares) < error(uncalibrated, shares) / 2


def test_mononuclear_cells_are_not_pulled_toward_whole_blood():
    levels, shares = blood_of(blood.HEALTHY * [0.01, 1, 1, 1, 1])
    found = estimate({"markers": "blood"}, dataset_of(levels.set_axis(MARKERS["symbol"])))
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
            estimate({"markers": "blood"}, dataset)
