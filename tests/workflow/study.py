"""A small simulated study on disk, and the command that analyses it."""

import os
import subprocess
import sys

import numpy as np
import pandas as pd
import yaml

import cssam
from cssam.io.results.folder import read_result

CELL_TYPES = ["Neutrophils", "Lymphocytes", "Monocytes"]
CSSAM = [sys.executable, "-m", "cssam"]
TABLES = ("genes", "summary", "composition", "curves", "precision", "groups")


def simulate(features=300):
    rng = np.random.default_rng(0)
    names = pd.Index([f"s{number}" for number in range(20)], name="sample")
    samples = pd.DataFrame(rng.dirichlet([6, 4, 3], len(names)), names, CELL_TYPES).round(4)
    samples["smoker"] = ["no", "yes"] * 10
    values = rng.normal(8, 1, (features, 3)) @ samples[CELL_TYPES].T.to_numpy()
    values[:30] += 4 * (samples["Monocytes"] * (samples["smoker"] == "yes")).to_numpy()
    values += rng.normal(0, 0.1, values.shape)
    genes = pd.Index([f"g{number}" for number in range(features)], name="gene")
    return pd.DataFrame(values, genes, names).round(3), samples


def write_study(folder, features=300):
    folder.mkdir(exist_ok=True)
    for table, name in zip(simulate(features), ("expression.tsv", "samples.tsv"), strict=True):
        table.to_csv(folder / name, sep="\t")


def settings(**changes):
    return {
        "expression": "expression.tsv",
        "samples": "samples.tsv",
        "normalize": "none",
        "group": {"column": "smoker", "reference": "no"},
        "proportions": {"columns": CELL_TYPES},
        **changes,
    }


def write_config(folder, **datasets):
    # Unquoted, as people write it.
    text = yaml.safe_dump({"datasets": datasets}).replace("'no'", "no")
    (folder / "config.yaml").write_text(text)
    return folder / "config.yaml"


def run(command, succeeds=True, cwd=None, **environment):
    """What the command printed."""
    done = subprocess.run(
        list(map(str, command)),
        cwd=cwd,
        env=os.environ | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=900,
    )
    assert (done.returncode == 0) == succeeds, done.stdout
    return done.stdout


def analyze(features=300, **options):
    expression, samples = simulate(features)
    return cssam.analyze(
        expression, samples[CELL_TYPES], samples["smoker"], "no", normalize="none", **options
    )


def assert_tables_equal(folder, expected):
    found = read_result(folder)
    for name in TABLES:
        # The TSV files round their numbers.
        tolerance = 1e-9 if name in ("genes", "curves") else 1e-4
        tables = (
            getattr(result, name).drop(columns="symbol", errors="ignore")
            for result in (found, expected)
        )
        pd.testing.assert_frame_equal(*tables, check_dtype=False, rtol=tolerance)


def shard_dates(folder):
    return {path: path.stat().st_mtime_ns for path in folder.glob("cache/shards/*/[0-9]*.npz")}
