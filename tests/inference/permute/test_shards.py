import shutil
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cssam.core.dataset import Dataset
from cssam.core.errors import InputError
from cssam.inference.design.settings import design_from_settings
from cssam.inference.permute.experiment import Experiment
from cssam.inference.permute.plan import Shard
from cssam.inference.permute.shards import (
    load_experiment,
    merge_shards,
    save_experiment,
    write_shard,
)


def experiment_of(samples=12, permutations=300, seed=1, shift=0):
    values = np.random.default_rng(0).normal(8 + shift, 1, (200, samples))
    expression = pd.DataFrame(values).rename(index=str, columns=str)
    sheet = pd.DataFrame({"state": ["a", "b"] * (samples // 2)}, expression.columns)
    dataset = Dataset(expression, sheet, pd.Series("", expression.index))
    design = design_from_settings(dataset, None, {"group": {"column": "state", "reference": "a"}})
    return Experiment(design.comparisons[0], "matched", permutations, seed)


def run(folder, experiment, length=100):
    work = save_experiment(folder, experiment)
    stored, paths = load_experiment(folder, work.key), []
    for start in range(0, work.size, length):
        shard = Shard(work.key, start, start + length)
        paths.append(folder / shard.name)
        write_shard(paths[-1], shard, stored.tally(shard.start, shard.stop))
    return work, paths


def assert_same(tally, other):
    for name, array in tally.arrays().items():
        np.testing.assert_array_equal(array, other.arrays()[name])


def test_merged_shards_equal_one_tally(tmp_path):
    experiment = experiment_of()
    assert_same(merge_shards(*run(tmp_path, experiment, 75)), experiment.tally(0, 300))


def test_the_key_follows_data_and_seed_but_not_the_number_of_permutations(tmp_path):
    changes = [{}, {"permutations": 900}, {"seed": 2}, {"shift": 1}]
    keys = [save_experiment(tmp_path, experiment_of(**change)).key for change in changes]
    assert keys[0] == keys[1]
    assert len(set(keys)) == 3


@pytest.mark.parametrize(
    ("order", "message"),
    [([0, 2], "100 to 200 is missing"), ([0, 1], "200 to 300 is missing"), ([0, 1, 1], "doubles")],
)
def test_missing_and_doubled_shards_are_refused(tmp_path, order, message):
    work, paths = run(tmp_path, experiment_of())
    with pytest.raises(InputError, match=message):
        merge_shards(work, [paths[number] for number in order])


@pytest.mark.parametrize("source", [0, 2])
def test_a_shard_copied_over_another_is_refused(tmp_path, source):
    work, paths = run(tmp_path, experiment_of())
    shutil.copy(paths[source], paths[1])
    with pytest.raises(InputError, match=r"100-200\.npz doubles"):
        merge_shards(work, paths)


def test_a_shard_of_other_settings_is_refused(tmp_path):
    work, paths = run(tmp_path, experiment_of())
    shutil.copy(run(tmp_path, experiment_of(seed=2))[1][1], paths[1])
    with pytest.raises(InputError, match=r"100-200\.npz was made from other data"):
        merge_shards(work, paths)


@pytest.fixture(scope="module")
def one_shard(tmp_path_factory):
    work, (path,) = run(tmp_path_factory.mktemp("shards"), experiment_of(), 300)
    return work, path, path.read_bytes(), merge_shards(work, [path])


@given(place=st.integers(-400, 400) | st.integers(0, 40_000), bits=st.integers(0, 255))
def test_damage_is_refused_unless_it_changes_nothing(one_shard, place, bits):
    work, path, whole, tally = one_shard
    damaged = bytearray(whole)
    damaged[place] ^= bits
    path.write_bytes(damaged if bits else whole[:place])
    try:
        assert_same(merge_shards(work, [path]), tally)
    except InputError as error:
        assert "is damaged" in str(error)


def test_the_merge_holds_one_shard_at_a_time(tmp_path):
    work, paths = run(tmp_path, experiment_of(), length=3)
    tracemalloc.start()
    tally = merge_shards(work, paths)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    # Holding them all would take a hundred sets of counts.
    assert len(paths) == 100
    assert peak < 6 * tally.counts.nbytes


@pytest.mark.parametrize(("samples", "count"), [(40, "137,846,528,820"), (1200, "4.0e\\+359")])
def test_an_endless_enumeration_is_refused_with_its_cost(tmp_path, samples, count):
    with pytest.raises(InputError, match=f"{count} relabellings .* about .* core-hours"):
        save_experiment(tmp_path, experiment_of(samples, "all"))
