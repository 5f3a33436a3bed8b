"""The joint test on planted changes that break its assumptions."""

from collections.abc import Iterator

from benchmarks.joint import SEEDS, mean_scores, measurements
from benchmarks.joint_studies import HARD_STUDIES
from benchmarks.measure import Measurement


def run() -> Iterator[Measurement]:
    for name, plant in HARD_STUDIES.items():
        yield from measurements(mean_scores({name: plant}, SEEDS))
