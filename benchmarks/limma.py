"""The whole tissue's true calls beside limma's, for a planted trait and a planted interaction."""

import io
import subprocess
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.hard_designs import CASES, GENES, Draw
from benchmarks.measure import Measurement

DRAWS, CHANGED, LEVEL = 10, 200, 0.1
LIMMA = """
values <- t(read.csv("values.csv", row.names = 1))
model <- model.matrix({formula}, read.csv("samples.csv"))
fit <- limma::eBayes(limma::lmFit(values, model), trend = TRUE)
cat(p.adjust(fit$p.value[, ncol(model)], "BH"), sep = "\\n")
"""


def limma_fdr(draw: Draw) -> np.ndarray:
    with TemporaryDirectory() as scratch:
        draw.expression.to_csv(Path(scratch, "values.csv"))
        pd.DataFrame(draw.columns).to_csv(Path(scratch, "samples.csv"))
        script = LIMMA.format(formula=draw.design["formula"])
        return np.loadtxt(
            io.BytesIO(subprocess.check_output(["Rscript", "-e", script], cwd=scratch))
        )


def run() -> Iterator[Measurement]:
    for case in ("trait", "interaction"):
        for size in (1.0, 2.0):
            right, false_share = np.zeros((2, 2))
            for number in range(DRAWS):
                rng = np.random.default_rng(number)
                changes = size * rng.choice([-1, 1], GENES) * (np.arange(GENES) < CHANGED)
                draw = CASES[case](rng).planted("Neutrophils", changes)
                ours = draw.analyze(tests=["whole_tissue"], normalize="none", permutations=1000)
                called = np.array([ours.genes["fdr"], limma_fdr(draw)]) <= LEVEL
                right += called[:, :CHANGED].sum(axis=1)
                false_share += called[:, CHANGED:].sum(axis=1) / called.sum(axis=1).clip(1) / DRAWS
            what = f"{case}, {size:g} log2 a unit in neutrophils"
            yield Measurement(f"{what}: true calls over limma's", right[0] / right[1], "x")
            for name, share in zip(("ours", "limma"), false_share, strict=True):
                yield Measurement(f"{what}: mean false share, {name}", share, "")
