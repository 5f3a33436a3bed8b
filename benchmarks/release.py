"""The default run, from a TSV file to the report, beside release 0.1 from the git history."""

import subprocess
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measure import Measurement
from benchmarks.sizes import SIZES, write_files
from benchmarks.workflow_runs import CSSAM, timed

RELEASE = "1bbe5c6"
CHECKOUT = Path(__file__).resolve().parents[1]


def run() -> Iterator[Measurement]:
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        archive = subprocess.check_output(["git", "archive", RELEASE], cwd=CHECKOUT)
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        for shape in SIZES[1:3]:
            # The first run, with few features, compiles each version's kernels.
            for features in (500, shape[0]):
                config = write_files(folder, features, *shape[1:])
                before, now = (
                    timed(
                        [*CSSAM, "run", config, "-d", folder / f"{name}-{features}-{shape[1]}"],
                        PYTHONPATH=str(root / "src"),
                    ).seconds
                    for name, root in (("before", folder), ("now", CHECKOUT))
                )
            size = " x ".join(f"{count:,}" for count in shape)
            yield Measurement(f"{size}: the default run", now, "s")
            yield Measurement(f"{size}: its speed over release 0.1", before / now, "x")
