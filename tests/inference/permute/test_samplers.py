from collections import Counter
from itertools import product

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from cssam.inference.permute.matching import case_log_odds
from cssam.inference.permute.samplers import BLOCK, ExhaustiveSampler, LabellingSpace, RandomSampler
from tests.simulated import simulate


@st.composite
def designs(draw):
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    samples = draw(st.integers(2, 10))
    is_case = rng.permutation(samples) < draw(st.integers(1, samples - 1))
    blocks = rng.integers(0, draw(st.integers(1, 3)), samples)
    return is_case, blocks, rng.normal(size=samples) * draw(st.sampled_from([0, 1]))


def exact_distribution(is_case, blocks, log_odds):
    cases = np.bincount(blocks, is_case)
    odds = {
        labelling: np.exp(log_odds @ labelling)
        for labelling in product([False, True], repeat=len(is_case))
        if np.array_equal(np.bincount(blocks, labelling), cases)
    }
    total = sum(odds.values())
    return {labelling: value / total for labelling, value in odds.items()}


@given(designs())
def test_enumeration_gives_each_labelling_once_with_its_probability(design):
    sampler = ExhaustiveSampler(LabellingSpace(*design), design[1])
    blocks = [sampler.block(number) for number in range(-(-sampler.size // BLOCK))]
    labellings, weights = (np.concatenate(part) for part in zip(*blocks, strict=True))
    expected = exact_distribution(*design)
    assert sorted(map(tuple, labellings)) == sorted(expected)
    np.testing.assert_allclose(
        weights / weights.sum(), [expected[tuple(row)] for row in labellings], atol=1e-9
    )


@settings(max_examples=20)
@given(designs())
def test_draws_follow_the_conditional_bernoulli_distribution(design):
    sampler = RandomSampler(LabellingSpace(*design), seed=1)
    drawn = Counter(tuple(row) for number in range(1, 101) for row in sampler.block(number).is_case)
    expected = exact_distribution(*design)
    assert set(drawn) <= set(expected)
    low, high = stats.binom.interval(1 - 1e-6, drawn.total(), list(expected.values()))
    counts = np.array([drawn[labelling] for labelling in expected])
    assert ((low <= counts) & (counts <= high)).all()


@given(designs(), st.integers(0, 100))
def test_the_first_labelling_is_the_observed_one(design, seed):
    first = RandomSampler(LabellingSpace(*design), seed).block(0).is_case[0]
    assert np.array_equal(first, design[0])


def test_matching_follows_the_cell_type_that_the_groups_follow():
    study = simulate(controls=15, cases=15)
    share = study.proportions["middling"]
    study = study._replace(groups=(share > share.median()).map({True: "case", False: "control"}))
    assert np.corrcoef(case_log_odds(study.comparison()), share)[0, 1] > 0.9
