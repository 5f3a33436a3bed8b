import numpy as np
import pandas as pd
import pytest

from cssam.core.errors import InputError
from cssam.core.settings import Study
from cssam.prepare.proportions.find import find_proportions
from tests.mixtures import dataset_of, estimate, kinds, mixed_study

PROFILES, SHARES, MIXTURES = mixed_study()
DATASET = dataset_of(MIXTURES)


def find(profiles, shares=SHARES, dataset=DATASET, **source):
    return find_proportions(Study(proportions=source), dataset, given=shares, profiles=profiles)


@pytest.mark.parametrize("scale", [np.asarray, np.log2])
def test_a_table_is_aligned_by_name_and_made_linear(tmp_path, scale):
    PROFILES[:0:-1][["C", "A", "B"]].rename(columns=str.lower).apply(scale).to_csv(
        tmp_path / "p.csv"
    )
    found = find_proportions(Study(profiles=str(tmp_path / "p.csv")), DATASET, given=SHARES)
    assert found.profiles.iloc[0].isna().all()
    np.testing.assert_allclose(found.profiles[1:], PROFILES[1:])
    assert (found.estimated, found.features_used) == (False, ())


def test_every_probe_of_a_gene_gets_its_profile():
    probes = MIXTURES.iloc[[5, 5, 7]].set_axis(["a_at", "b_at", "c_at"])
    found = find(PROFILES, dataset=dataset_of(probes, ["G5", "G5", ""]))
    np.testing.assert_allclose(found.profiles, PROFILES.reindex(["G5", "G5", "unknown"]))


def test_profiles_follow_merge_drop_and_other():
    found = find(PROFILES, SHARES * 0.7, merge={"AB": ["A", "B"]}, drop=["C"])
    weights = SHARES[["A", "B"]].mean()
    np.testing.assert_allclose(found.profiles["AB"], PROFILES[["A", "B"]] @ weights / weights.sum())
    assert list(found.profiles) == ["AB", "Other"]
    assert found.profiles["Other"].isna().all()
    assert "profiles_lacking" not in kinds(found)


def test_merge_joins_profiles_that_are_finer_than_the_proportions():
    coarse = pd.DataFrame({"AB": 1 - SHARES["C"], "C": SHARES["C"]})
    found = find(PROFILES, coarse, merge={"AB": ["A", "B"]})
    np.testing.assert_allclose(found.profiles["AB"], PROFILES[["A", "B"]].mean(axis=1))


def test_names_that_match_nothing_are_told():
    note = kinds(find(PROFILES.rename(columns={"C": "Sea"})))["profiles_lacking"]
    assert note.values == {"names": ["C"], "others": ["Sea"]}
    with pytest.raises(InputError, match="are of xA, xB, xC, but the proportions are of A, B, C"):
        find(PROFILES.add_prefix("x"))
    with pytest.raises(InputError, match="share no feature"):
        find(PROFILES.rename("x{}".format))
    with pytest.raises(InputError, match="not scores or differences"):
        find(PROFILES.sub(PROFILES.mean(axis=1), axis=0).clip(-2, 2))


def test_a_signature_serves_as_profiles(tmp_path):
    PROFILES.to_csv(tmp_path / "s.csv")
    np.testing.assert_allclose(
        estimate({"signature": tmp_path / "s.csv"}, DATASET).profiles, PROFILES
    )
