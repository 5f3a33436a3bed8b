from dataclasses import replace
from decimal import Decimal
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cssam.inference.permute.cost import core_time, describe_cost, expected_seconds
from cssam.inference.permute.plan import MOST_SCORE_BYTES, Capacity, Part, Shard, Work, plan_shards

PART = Part("a" * 12, 0, 10_000, False, 0.001, bytes_per_labelling=100, megabytes=1)
COSTLY = replace(PART, key="b" * 12, thinned=True, seconds_per_labelling=0.03)
LAPTOP, CLUSTER = Capacity(2, on_cluster=False), Capacity(100, on_cluster=True)


def work(*others, **changes):
    return Work("a vs b", (replace(PART, **changes), *others))


def plan(folder, capacity=LAPTOP, count=None, stored=(), others=(), **changes):
    (folder / PART.key).mkdir(exist_ok=True)
    for start, stop in stored:
        (folder / Shard(PART.key, start, stop).name).touch()
    return plan_shards([work(*others, **changes)], folder, capacity, count)[0]


def ranges(shards):
    return [(shard.start, shard.stop) for shard in shards]


@given(
    size=st.integers(1, 30_000),
    count=st.none() | st.integers(1, 300),
    stored=st.lists(st.tuples(st.integers(0, 20_000), st.integers(1, 20_000)), max_size=8),
)
def test_shards_cover_every_labelling_once(tmp_path_factory, size, count, stored):
    planned = plan(tmp_path_factory.mktemp("shards"), count=count, stored=stored, size=size)
    shards = planned.shards
    assert (shards[0].start, shards[-1].stop) == (0, size)
    assert all(first.stop == second.start for first, second in pairwise(shards))
    assert all(shard.size > 0 for shard in shards)
    assert set(ranges(planned.finished)) <= set(stored)


@pytest.mark.parametrize(("size", "count"), [(10_000, 8), (792, 7), (792, 20), (10_000, 1000)])
def test_the_number_of_shards_can_be_set(tmp_path, size, count):
    assert len(plan(tmp_path, count=count, size=size).waiting) == count


def test_more_permutations_run_only_the_new_ones(tmp_path):
    planned = plan(tmp_path, stored=[(0, 1000), (1000, 2050)])
    assert ranges(planned.finished) == [(0, 1000), (1000, 2050)]
    assert ranges(planned.waiting) == [(2050, 6025), (6025, 10_000)]


def test_a_new_test_runs_alone(tmp_path):
    planned = plan(tmp_path, stored=[(0, 10_000)], others=[COSTLY])
    assert {shard.key for shard in planned.waiting} == {COSTLY.key}
    assert planned.seconds == pytest.approx(30)


def test_shards_cost_alike_though_the_first_labellings_are_dearer(tmp_path):
    planned = plan(tmp_path, count=4, others=[COSTLY])
    assert {shard.key for shard in planned.waiting} == {PART.key + COSTLY.key}
    assert list(map(planned.work.seconds, planned.waiting)) == pytest.approx([10] * 4, rel=0.01)


def test_a_whole_set_is_found_among_overlapping_shards(tmp_path):
    planned = plan(tmp_path, stored=[(0, 7000), (0, 5000), (5000, 10_000), (6000, 20_000)])
    assert ranges(planned.finished) == [(0, 5000), (5000, 10_000)]
    assert not planned.waiting


@pytest.mark.parametrize(
    ("seconds", "capacity", "shards"),
    [(1, LAPTOP, 1), (60, LAPTOP, 2), (3000, LAPTOP, 6), (60, CLUSTER, 1), (660, CLUSTER, 10)],
)
def test_shards_are_worth_starting(tmp_path, seconds, capacity, shards):
    assert (
        len(plan(tmp_path, capacity, seconds_per_labelling=seconds / PART.size).waiting) == shards
    )


def test_contrasts_share_the_slots_by_their_cost(tmp_path):
    works = [work(size=3_000_000, bytes_per_labelling=1), work(size=1_000_000)]
    plans = plan_shards(works, tmp_path, Capacity(8, on_cluster=True))
    assert [len(each.waiting) for each in plans] == [6, 2]


def test_no_shard_outgrows_its_memory(tmp_path):
    planned = plan(tmp_path, count=1, size=100_000_000)
    assert max(shard.size for shard in planned.waiting) * 100 <= MOST_SCORE_BYTES


def test_the_cost_is_stated_with_advice_for_a_long_run(tmp_path):
    long = [plan(tmp_path, stored=[(0, 1000)], size=36_001_000)]
    text = describe_cost(long, LAPTOP)
    assert "36,000,000 relabellings to run (1,000 more are done)" in text
    assert "10 core-hours, or 5 hours with 2 running" in text
    assert "--profile slurm" in text
    assert "--profile" not in describe_cost([plan(tmp_path)], LAPTOP)


def test_wall_time_counts_rounds_and_starts(tmp_path):
    assert expected_seconds([plan(tmp_path, count=5)], LAPTOP) == pytest.approx(3 * (2 + 1))


def test_a_cost_too_large_for_a_float_can_be_stated():
    assert core_time(Decimal(36) * 10**402) == "1.0e+400 core-hours"
