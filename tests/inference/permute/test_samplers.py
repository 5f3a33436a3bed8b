from collections import Counter
from itertools import permutations, product

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from cssam.inference.permute.exchange import Exchange
from cssam.inference.permute.samplers import Relabelling
from cssam.inference.permute.schedule import CHUNK, count_seen, sees_chunk
from cssam.inference.permute.spaces import GroupSpace, NumberSpace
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
    space = GroupSpace(*design)
    labellings, weights = space.at_ranks(np.arange(space.count))
    expected = exact_distribution(*design)
    assert sorted(map(tuple, labellings)) == sorted(expected)
    np.testing.assert_allclose(
        weights / weights.sum(), [expected[tuple(row)] for row in labellings], atol=1e-9
    )


@settings(max_examples=20)
@given(designs())
def test_draws_follow_the_conditional_bernoulli_distribution(design):
    drawn = Counter(map(tuple, GroupSpace(*design).draw(np.random.default_rng(1), 10_000)))
    expected = exact_distribution(*design)
    assert set(drawn) <= set(expected)
    low, high = stats.binom.interval(1 - 1e-6, drawn.total(), list(expected.values()))
    counts = np.array([drawn[labelling] for labelling in expected])
    assert ((low <= counts) & (counts <= high)).all()


@given(st.lists(st.integers(0, 2), min_size=2, max_size=6))
def test_numbers_are_enumerated_and_drawn_within_their_strata(strata):
    strata, values = np.array(strata), np.arange(len(strata), dtype=float)
    space = NumberSpace(values, strata)
    expected = [each for each in permutations(values) if (strata[np.int_(each)] == strata).all()]
    assert sorted(map(tuple, space.at_ranks(np.arange(space.count))[0])) == expected
    assert set(map(tuple, space.draw(np.random.default_rng(0), 12_000))) == set(expected)


def relabelling(contrast, subjects, conditions=None):
    contrast = np.array(contrast, float)
    conditions = np.ones((len(contrast), 1)) if conditions is None else conditions
    exchange = Exchange.of(contrast, np.array(subjects))
    return Relabelling(contrast, set(contrast) == {0, 1}, exchange, conditions, matched=True)


@given(st.integers(0, 100), st.sampled_from([[0, 1, 1, 0, 1], [0.5, 2, 3, 7, 1]]))
def test_the_first_labelling_is_the_observed_one(seed, contrast):
    first = relabelling(contrast, range(5)).drawn(seed, 0)
    np.testing.assert_allclose(first.values[0], contrast)
    assert first.is_observed[0]


def test_subjects_move_within_themselves_or_as_wholes():
    subjects = np.array([0, 0, 1, 1, 2, 2, 2, 3, 4, 4])
    moves = relabelling([0, 1, 1, 0, 1, 1, 1, 0, 0, 0], subjects)
    labellings = moves.enumerated(0).values
    assert len(np.unique(labellings, axis=0)) == moves.space.count == 2 * 2 * 3
    shares = np.array([labellings[:, subjects == each].mean(axis=1) for each in range(5)])
    assert (shares[:2] == 0.5).all()
    assert np.isin(shares[2:], (0, 1)).all()
    assert (shares[2:].sum(axis=0) == 1).all()


def test_a_relabelled_trait_keeps_its_tie_to_the_conditions():
    rng = np.random.default_rng(0)
    share = rng.normal(size=60)
    trait = share + rng.normal(0, 0.7, 60)
    null = relabelling(trait, range(60), share[:, None]).typical()
    ties = [np.corrcoef(each, share)[0, 1] for each in null]
    assert abs(np.mean(ties) - np.corrcoef(trait, share)[0, 1]) < 0.03
    assert np.mean([np.corrcoef(each - share, trait - share)[0, 1] for each in null]) < 0.1


def test_matching_follows_the_cell_type_that_the_groups_follow():
    study = simulate(controls=15, cases=15)
    share = study.proportions["middling"]
    study = study._replace(groups=(share > share.median()).map({True: "case", False: "control"}))
    tissue, cell_types = (each.relabelling.space for each in study.design().questions)
    assert np.corrcoef(cell_types.log_odds, share)[0, 1] > 0.9
    assert not tissue.log_odds.any()


@given(st.integers(0, 40_000), st.booleans())
def test_the_count_of_labellings_seen_follows_the_chunks(stop, thinned):
    assert count_seen(stop, thinned) == sum(
        sees_chunk(each // CHUNK, thinned) for each in range(stop)
    )
