from dataclasses import replace

import pandas as pd
import pytest

from cssam.report.dataset import write_dataset_report
from tests.browser import browser, visit  # noqa: F401
from tests.report.runs import run_of, simulate, store

AWKWARD_SYMBOLS = ("SEPT2", "007", "NA", "=1+1", "{=1+1}", "</script><b>x</b>", 'a,"b"', "IL1β")
ALIKE_SYMBOLS = ("LACTB", "CD44", "CD40", "HBA1 /// HBA2", "TWICE", "TWICE")
UNCHANGED_SYMBOLS = {"f200": "ACTB", "f201": "CD4", "f202": "MARKER"}
AWKWARD_GROUP = r"<i>病人</i> $\frac$"
AWKWARD_CELL_TYPE = "=CD14+ <u>cells</u>"


@pytest.fixture(scope="session")
def run():
    """Two contrasts, one of them pooled, with names that could be taken for markup."""
    groups = ["well"] * 12 + [AWKWARD_GROUP] * 12 + ["worse"] * 12
    cell_types = ("Neutrophils", AWKWARD_CELL_TYPE)
    dataset, proportions = simulate(groups, cell_types, symbols=AWKWARD_SYMBOLS + ALIKE_SYMBOLS)
    dataset.symbols.update(pd.Series(UNCHANGED_SYMBOLS))
    return run_of(
        replace(dataset, dropped=pd.Series({"ENSG00000000007.12": "WEAK"})),
        replace(proportions, features_used=("f202",)),
        group={"column": "state"},
        contrasts={
            "worse vs well": {"case": "worse", "reference": "well"},
            "rest vs well": {"case": ["worse", AWKWARD_GROUP]},
        },
        tests=["whole_tissue", "cell_type", "omnibus", "joint"],
        simulated=True,
    )


@pytest.fixture(scope="session")
def folder(run, tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    write_dataset_report(folder, "study", store(run, folder))
    return folder
