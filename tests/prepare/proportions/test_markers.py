import numpy as np
import pandas as pd
import pytest

from cssam.core.errors import InputError
from tests.mixtures import TYPES, dataset_of, error, estimate, kinds, mixed_study

PROFILES, SHARES, MIXTURES = mixed_study()
PAIRS = pd.DataFrame({"gene": PROFILES.index[:60], "type": np.repeat(TYPES, 20)})
LISTS = pd.DataFrame(PAIRS["gene"].to_numpy().reshape(3, 20).T, columns=TYPES)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("markers") / "m.csv"

    def from_table(table, mixtures=MIXTURES, source=(), index=False, header=True):
        table.to_csv(path, index=index, header=header)
        return estimate({"markers": path, **dict(source)}, dataset_of(mixtures))

    return from_table


def every_gene_tested():
    """As a test of each cell type against the rest ranks them."""
    logs = np.log2(PROFILES)
    folds = pd.DataFrame(
        {name: logs[name] - logs.drop(columns=name).mean(axis=1) for name in TYPES}
    )
    rows = folds.rename_axis("names").melt(var_name="group", value_name="fold", ignore_index=False)
    rows = rows.reset_index().sort_values(["group", "fold"], ascending=[True, False])
    return rows.assign(p=np.where(rows["fold"].abs() > 1, 1e-9, 0.9))


def seurat():
    names = {"fold": "avg_log2FC", "p": "p_val_adj", "group": "cluster", "names": "gene"}
    rows = every_gene_tested().rename(columns=names)
    return rows.set_axis(rows["gene"] + rows["cluster"].map({"A": "", "B": ".1", "C": ".2"}))


def scanpy():
    return every_gene_tested().rename(columns={"fold": "logfoldchanges", "p": "pvals_adj"})


def scanpy_wide():
    groups = scanpy().groupby("group")
    fields = ["names", "logfoldchanges", "pvals_adj"]
    return pd.DataFrame({f"{name}_{f}": rows[f].array for name, rows in groups for f in fields})


def panglao():
    rows = pd.DataFrame(
        {"species": "Mm Hs", "official gene symbol": PAIRS["gene"], "cell type": PAIRS["type"]}
    )
    rows.loc[60] = ["Mm", "G99", "A"]
    return rows.assign(nicknames="X|Y", organ="Blood", **{"gene type": "protein-coding gene"})


@pytest.mark.parametrize(
    ("table", "options"),
    [
        (LISTS, {}),
        (PAIRS, {}),
        (PAIRS, {"header": False}),
        (PAIRS.groupby("type").agg(", ".join), {"index": True}),
        (seurat().rename_axis(None), {"index": True}),
        (scanpy(), {"index": True}),
        (scanpy().assign(scores=scanpy()["logfoldchanges"], logfoldchanges=np.nan), {}),
        (scanpy_wide(), {"index": True}),
        (
            pd.DataFrame(
                {
                    "ENTREZID": range(900, 960),
                    "HUGO symbols": PAIRS["gene"],
                    "Cell population": PAIRS["type"],
                }
            ),
            {},
        ),
        (
            pd.DataFrame(
                {
                    "Symbol": "X" + PAIRS["gene"],
                    "cell type": PAIRS["type"],
                    "ENSEMBL ID": PAIRS["gene"],
                }
            ),
            {},
        ),
        (panglao(), {}),
    ],
)
def test_each_tools_table_gives_the_same_markers(read, table, options):
    found = read(table, **options)
    assert set(found.features_used) == set(PAIRS["gene"])
    assert error(found, SHARES) < 0.03
    assert not found.relative


def test_scanpys_ranked_names_alone(read):
    found = read(scanpy_wide().filter(like="names").set_axis(TYPES, axis=1), index=True)
    assert set(PAIRS["gene"]) <= set(found.features_used)
    assert len(found.features_used) <= 150


def test_a_cell_type_with_only_shared_markers_is_named_or_merged(read):
    table = pd.concat([PAIRS, PAIRS[:1].assign(type="D")])
    found = read(table)
    assert list(found.fractions) == TYPES
    assert kinds(found)["no_own_marker"].values["names"] == ["D"]
    assert "G0" in read(table, source={"merge": {"A": ["A", "D"]}}).features_used


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (PAIRS.assign(gene="X" + PAIRS["gene"]), "no marker of A, B, C"),
        (PAIRS.assign(type=range(60)), "markers of 60 cell types"),
        (seurat().drop(columns="cluster"), "which cell type each gene marks"),
    ],
)
def test_refusals(read, table, cause):
    with pytest.raises(InputError, match=cause):
        read(table)


@pytest.mark.parametrize("seed", range(6))
def test_an_even_tissue_gives_no_level_and_the_markers_brightness_plays_no_part(read, seed):
    rng = np.random.default_rng(seed)
    shares = pd.DataFrame(rng.lognormal([0, -5, -5], [0, 0.4, 0.4], (12, 3)), columns=TYPES)
    pure = PROFILES[:60].where(PROFILES[:60].eq(PROFILES[:60].max(axis=1), axis=0), 0)
    mixtures = pure @ shares.T * rng.lognormal(0, 0.2, (60, 12))
    found = read(PAIRS, mixtures)
    assert found.relative
    brighter = mixtures.mul(np.repeat(rng.lognormal(0, 3, 3), 20), axis=0)
    np.testing.assert_allclose(read(PAIRS, brighter).fractions, found.fractions, rtol=1e-6)
    assert found.fractions[["B", "C"]].corrwith(shares[["B", "C"]]).min() > 0.9
