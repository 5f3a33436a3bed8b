import numpy as np
import pandas as pd
import pytest

from cssam.core.dataset import Dataset
from cssam.core.errors import InputError
from cssam.core.measurement import Measurement
from tests.mixtures import TYPES, error, estimate, mixed_study

SHARES = mixed_study()[1]


def study_of(cpgs):
    rng = np.random.default_rng(1)
    panel = pd.DataFrame(rng.beta(0.3, 0.3, (cpgs, 3)), columns=TYPES).rename("cg{:08}".format)
    betas = (0.02 + 0.93 * panel @ SHARES.T + rng.normal(0, 0.01, (cpgs, 30))).clip(0, 1)
    betas.iloc[:3] = 1 - betas.iloc[:3]
    betas.iloc[5, 5] = np.nan
    return panel, betas


def find(path, panel, betas):
    panel.to_csv(path / "panel.csv")
    dataset = Dataset(
        betas,
        pd.DataFrame(index=betas.columns),
        pd.Series("GENE", betas.index),
        measurement=Measurement.METHYLATION,
    )
    return estimate({"signature": path / "panel.csv"}, dataset)


@pytest.mark.parametrize("suffix", ["", "_TC21"])
def test_betas_mix_linearly_and_only_the_panels_cpgs_go_untested(tmp_path, suffix):
    panel, betas = study_of(300)
    betas.index += suffix
    found = find(tmp_path, panel[:200], betas)
    assert error(found, SHARES) < 0.01
    assert found.features_used == tuple(betas.index[:200])
    np.testing.assert_allclose(found.profiles[:200], panel[:200])


def test_whole_methylomes_leave_most_cpgs_to_be_tested(tmp_path):
    found = find(tmp_path, *study_of(3000))
    assert error(found, SHARES) < 0.01
    assert len(found.features_used) <= 300


def test_a_panel_of_m_values_is_refused(tmp_path):
    panel, betas = study_of(100)
    with pytest.raises(InputError, match="each CpG's beta"):
        find(tmp_path, panel * 8 - 4, betas)
