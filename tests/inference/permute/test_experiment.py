import pickle
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cssam.core.errors import InputError
from cssam.inference.permute.experiment import Experiment
from cssam.inference.permute.tally import Tally, add_tallies
from cssam.inference.permute.thresholds import Thresholds
from tests.simulated import simulate


@pytest.mark.parametrize("permutations", [461, "all"])
@settings(max_examples=6)
@given(cuts=st.sets(st.integers(1, 460), max_size=4), threads=st.integers(1, 3))
def test_tallies_do_not_depend_on_shards_or_threads(permutations, cuts, threads):
    comparison = simulate(controls=5, cases=6).comparison()
    experiment = Experiment(comparison, "matched", permutations, seed=3)
    whole = experiment.tally(0, experiment.size)
    elsewhere = pickle.loads(pickle.dumps(experiment))
    parts = add_tallies(
        Tally.from_arrays(elsewhere.tally(start, stop, threads).arrays())
        for start, stop in pairwise([0, *sorted(cuts), experiment.size])
    )
    for name, array in whole.arrays().items():
        np.testing.assert_array_equal(parts.arrays()[name], array)


def test_the_key_follows_data_and_settings_but_not_the_number_of_permutations():
    def key(data=0, relabel="free", permutations=100, seed=1):
        return Experiment(simulate(data).comparison(), relabel, permutations, seed).key

    assert key() == key(permutations=5000)
    others = [key(data=1), key(relabel="matched"), key(permutations="all"), key(seed=2)]
    assert len({key(), *others}) == 5


def test_a_study_with_fewer_labellings_than_permutations_is_enumerated():
    study = simulate(controls=4, cases=5)
    exact = study.analyze(permutations="all")
    drawn = study.analyze(permutations=10_000, seed=2)
    assert drawn.summary.equals(exact.summary)
    assert any(note.endswith("ran all 126 possible relabellings.") for note in drawn.notes)


def test_a_costly_test_is_not_enumerated_past_its_usual_share():
    comparison = simulate(controls=5, cases=6).comparison()
    assert Experiment(replace(comparison, tests=("cell_type",)), "free", 1000, 1).size == 462
    assert Experiment(replace(comparison, tests=("joint",)), "free", 1000, 1).size == 1000


def test_an_endless_enumeration_is_refused():
    with pytest.raises(InputError, match=r"1\.38e\+11 relabellings"):
        simulate(controls=20, cases=20).analyze(permutations="all")


@given(seed=st.integers(0, 10**6), features=st.integers(1, 3000), tied=st.booleans())
def test_counts_are_never_low_and_barely_high(seed, features, tied):
    rng = np.random.default_rng(seed)
    values = rng.standard_t(4, (31, 2, features)).astype(np.float32)
    values = values.round(1) if tied else values
    observed, null = values[0].astype(float) * (1 if tied else 2), values[1:]
    thresholds = Thresholds(observed, null[:10])
    counts = np.zeros((1, thresholds.slots), np.int64)
    scores = thresholds.count(null, np.full(30, 3), np.zeros(30, np.int64), counts)
    for row, statistics in enumerate(observed):
        levels = np.abs(statistics)[statistics != 0]
        slots = thresholds.observed_slots[row][statistics != 0]
        for side, sign in enumerate((1, -1)):
            signed = np.sort(sign * null[:, row], axis=None).astype(float)
            exact = 3 * (len(signed) - np.searchsorted(signed, levels))
            counted = thresholds.sides(counts[0], row)[side][::-1].cumsum()[::-1][slots]
            assert (exact <= counted).all()
            assert (counted <= 1.02 * exact + 9).all()
            squares = ((sign * null[:, row]).clip(0) ** 2).sum(axis=1)
            np.testing.assert_allclose(scores[:, row, side], squares, rtol=1e-4)
