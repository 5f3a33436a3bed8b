"""The command and `analyze` give the same tables, whatever has to be judged on the way."""

import numpy as np
import pandas as pd
import pytest

import cssam
from tests.workflow.study import CELL_TYPES, CSSAM, assert_tables_equal, run, simulate, write_config

LOG2, SAMPLES = simulate()
RNG = np.random.default_rng(1)
SAMPLES = SAMPLES.assign(age=RNG.uniform(20, 70, 20).round(1), batch=[1, 2, 4, 4] * 5)
GROUP = {"group": {"column": "smoker", "reference": "no"}}
QUICK = {"proportions": {"columns": CELL_TYPES}, "permutations": 100}
STUDIES = {
    "linear": ((2 ** (LOG2 - 6) * RNG.uniform(1, 2, 20)).round(3), GROUP | {"values": "linear"}),
    "counts": (
        pd.DataFrame(RNG.poisson(2**LOG2 * RNG.uniform(1, 3, 20)), LOG2.index, LOG2.columns),
        GROUP | {"covariates": ["batch"]},
    ),
    "gaps": (
        LOG2.mask(RNG.random(LOG2.shape) < 0.02),
        {"formula": "~ smoker + age", "terms": ["age"]},
    ),
}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("doors")
    SAMPLES.to_csv(folder / "samples.csv")
    datasets = {}
    for name, (expression, keys) in STUDIES.items():
        expression.to_csv(folder / f"{name}.csv")
        datasets[name] = {"expression": f"{name}.csv", "samples": "samples.csv", **keys, **QUICK}
    run([*CSSAM, "run", write_config(folder, **datasets), "-d", folder])
    return folder / "results"


@pytest.mark.parametrize("name", STUDIES)
def test_the_tables_are_the_same(results, name):
    expression, keys = STUDIES[name]
    expected = cssam.analyze(expression, samples=SAMPLES[::-1], **keys, **QUICK)
    assert_tables_equal(results / name, expected)
