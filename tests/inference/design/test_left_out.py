import json

import numpy as np
import pandas as pd
import pytest

import cssam
from cssam import InputError
from tests.simulated import AS_GIVEN, simulate

SMALL = simulate(controls=12, cases=3)


def test_a_small_group_gets_every_answer_that_it_can_bear():
    with pytest.warns(UserWarning, match="Left out cell_type, adjusted, omnibus .* has 3 samples"):
        result = SMALL.analyze(tests=None)
    assert set(result.summary.test) == {"whole_tissue", "joint"}


def test_a_named_test_that_cannot_run_stops_the_run():
    assert len(SMALL.analyze(tests=["whole_tissue", "joint"]).genes)
    with pytest.raises(InputError, match="Cannot run omnibus"):
        SMALL.analyze(tests=["whole_tissue", "omnibus"])


def test_a_run_with_nothing_to_test_stops():
    with pytest.raises(InputError, match=r"Nothing can be tested.*only the sample"):
        simulate(cases=1)._replace(proportions=None).analyze(tests=None)


@pytest.mark.parametrize("merged", [{}, {"lymphoid": ["middling", "twin"]}])
def test_the_dictated_merge_works_whatever_was_merged_before(merged):
    shares = SMALL.proportions.assign(twin=np.random.default_rng(0).uniform(0.05, 0.2, 15))
    samples = shares.div(shares.sum(axis=1), axis=0).assign(group=SMALL.groups)

    def analyze(merge):
        source = {"columns": list(shares), "merge": merge}
        settings = {"samples": samples, "tests": ["cell_type"], "permutations": 20, **AS_GIVEN}
        return cssam.analyze(SMALL.expression, source, SMALL.groups, "control", **settings)

    with pytest.raises(InputError) as refusal:
        analyze(merged)
    result = analyze(json.loads(str(refusal.value).split("merge: ")[1]))
    assert result.genes.cell_type.nunique() == 2


def test_the_remedies_for_too_many_covariates_work():
    study = simulate(controls=5, cases=5)
    covariates = pd.DataFrame(
        {"dose": [1, 2, 3, 5, 8] * 2, "day": [1, 1, 2, 2, 3, 3, 4, 4, 9, 9]}, study.groups.index
    )
    with pytest.raises(InputError, match="listed under `numbers`"):
        study.analyze(covariates=covariates, tests=["whole_tissue"])
    assert len(
        study.analyze(covariates=covariates, numbers=["dose", "day"], tests="whole_tissue").genes
    )
