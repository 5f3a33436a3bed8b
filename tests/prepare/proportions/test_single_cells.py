import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from cssam.core.errors import InputError
from cssam.core.settings import Study
from cssam.io import single_cells
from cssam.prepare.proportions.find import find_proportions
from tests.mixtures import TYPES, dataset_of, error, estimate, kinds, mixed_study

anndata = pytest.importorskip("anndata")

PROFILES, SHARES, _ = mixed_study()
PER_CELL = PROFILES / 50 * [1, 1, 4]
BULK = dataset_of(PER_CELL @ SHARES.T)
LABELS = np.repeat(TYPES, 100)
COUNTS = np.random.default_rng(1).poisson(PER_CELL[LABELS].T).astype(np.float32)
NORMALISED = COUNTS / COUNTS.sum(axis=1, keepdims=True) * 1e4
LOGS = np.log1p(NORMALISED)
SCALED = (LOGS - LOGS.mean(axis=0)) / LOGS.std(axis=0)


def cells(values, raw=None, obs=None, **layers):
    obs = pd.DataFrame({"kind": LABELS, **(obs or {})}).rename(str)
    made = anndata.AnnData(values, obs, pd.DataFrame(index=PROFILES.index), layers=layers)
    if raw is not None:
        made.raw = cells(raw)
    return made


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.setattr(single_cells, "BLOCK", 20_000)

    def from_file(made, **keys):
        made.write_h5ad(tmp_path / "c.h5ad")
        reference = {"expression": str(tmp_path / "c.h5ad"), "column": "kind", **keys}
        return estimate({"reference": reference}, BULK)

    return from_file


def in_memory(made):
    return find_proportions(Study(proportions={"reference": {"column": "kind"}}), BULK, given=made)


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_matrix, sparse.csc_matrix])
@pytest.mark.parametrize(
    "parts",
    [
        {"values": COUNTS},
        {"values": SCALED, "raw": COUNTS},
        {"values": LOGS, "unspliced": COUNTS // 3, "counts": COUNTS},
        {"values": SCALED, "raw": LOGS},
        {"values": np.log2(NORMALISED + 1)},
        {"values": NORMALISED},
    ],
)
def test_counts_are_found_or_restored_and_give_shares_of_cells(read, store, parts):
    made = cells(**{name: store(values) for name, values in parts.items()})
    expected = in_memory(cells(COUNTS))
    assert error(expected, SHARES) < 0.02
    for found in (read(made), in_memory(made)):
        assert error(found, expected.fractions) < 1e-3
        assert (found.profiles / PER_CELL).median().to_numpy() == pytest.approx(1, abs=0.03)


@pytest.mark.parametrize("values", [SCALED, LOGS / LOGS.std(axis=0).clip(0.3)])
def test_scaled_values_are_refused_by_name(read, values):
    with pytest.raises(InputError, match=r"no counts in c\.h5ad: .*'X'.* scaled"):
        read(cells(values))


def test_a_deeply_sequenced_donor_does_not_make_its_cells_larger(read):
    is_deep = np.arange(300) % 100 < np.repeat([90, 10, 10], 100)
    found = read(cells(COUNTS * np.where(is_deep, 5, 1)[:, None], obs={"donor_id": is_deep}))
    assert error(found, SHARES) < 0.03
    assert kinds(found)["donors_balanced"].values["donors"] == 2


def test_select_rare_types_missing_labels_and_gene_names(read):
    labels = pd.Series(LABELS).mask(np.arange(300) < 5, "D").mask(np.arange(300) > 296)
    is_ill = np.arange(300) % 100 // 10 == 5
    obs = {"kind": labels, "state": np.where(is_ill, "ill", "well")}
    made = cells(np.where(is_ill[:, None], 50, COUNTS), obs=obs)
    made.var = pd.DataFrame({"feature_name": PROFILES.index}).rename("ENSG{}".format)
    found = read(made, select={"state": ["Well"]})
    assert error(found, SHARES) < 0.03
    assert kinds(found)["few_cells"].values["names"] == ["D"]
    assert kinds(found)["reference_unlabelled"].values["count"] == 3


def test_single_cells_give_profiles_beside_measured_proportions():
    study = Study(profiles={"column": "kind"})
    found = find_proportions(study, BULK, given=SHARES, profiles=cells(COUNTS))
    assert found.profiles.corrwith(PER_CELL).min() > 0.99


def test_bad_files_and_columns_are_refused(read, tmp_path, monkeypatch):
    with pytest.raises(InputError, match=r"'type' is not one of the columns of c\.h5ad.*kind"):
        read(cells(COUNTS), column="type")
    with pytest.raises(InputError, match="has 300 levels"):
        read(cells(COUNTS, obs={"kind": range(300)}))
    path = tmp_path / "c.h5ad"
    path.write_bytes(path.read_bytes()[:5000])
    with pytest.raises(InputError, match="damaged"):
        estimate({"reference": {"expression": str(path), "column": "kind"}}, BULK)
    monkeypatch.setattr(single_cells, "MAX_CELLS", 299)
    with pytest.raises(InputError, match="The limits are 299"):
        read(cells(COUNTS))
