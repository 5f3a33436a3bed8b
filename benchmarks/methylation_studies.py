"""Real blood methylomes with made-up labels and changes, and simulated ones of any size."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import yaml
from isal import igzip
from studies import Study

import cssam
from benchmarks.measure import SHARED
from cssam.core.settings import Study as Settings
from cssam.io.sources import Sources

DATA = SHARED / "methylation"
CHANGED = 0.05
# The change in beta, by the cell type's rank in abundance.
CHANGES = {
    "the commonest type": {0: 0.1},
    "the second type": {1: 0.2},
    "all together": dict.fromkeys(range(7), 0.05),
    "two in opposite directions": {0: 0.1, 1: -0.15},
}
# ra100 has fewer samples and only very variable CpGs, in which no method finds small changes.
SCALES = {"liu658": 1, "ra100": 3}
BLOOD = {"Neu": 30, "CD4T": 8, "CD8T": 4, "Mono": 4, "NK": 3, "B": 2.5}


@cache
def blood(name: str) -> Study:
    """`liu658` or `ra100`, with the commonest cell type first."""
    folder = DATA / name
    betas = pd.read_parquet(folder / "betas.parquet")
    if (folder / "proportions.tsv").exists():
        shares = pd.read_csv(folder / "proportions.tsv", sep="\t", index_col=0).loc[betas.columns]
        shares = shares.div(shares.sum(axis=1), axis=0).rename(columns=lambda n: n.strip("."))
    else:
        settings = Settings(proportions={"signature": str(folder / "reference.tsv")})
        dataset = cssam.prepare_expression(settings, Sources(), betas)
        found = cssam.prepare_proportions(settings, Sources(), dataset)
        shares, betas = found.fractions, betas.drop(index=list(found.features_used))
    shares = shares[shares.mean().sort_values(ascending=False).index]
    return Study(betas.dropna().T.astype(float), shares, np.zeros(len(shares), bool))


def relabelled(name: str, seed: int, by_composition: bool = False) -> Study:
    """Half are cases: at random, or by the commonest type's share plus as much noise."""
    study, rng = blood(name), np.random.default_rng(seed)
    leading = study.proportions.iloc[:, 0].to_numpy()
    liability = rng.normal(size=len(leading)) + by_composition * leading / leading.std()
    return Study(study.expression, study.proportions, liability > np.median(liability))


def planted(name: str, change: str, seed: int) -> tuple[Study, np.ndarray]:
    """With the truth, as cell types x CpGs. A CpG changes in a direction in which it has room."""
    study, rng = relabelled(name, seed), np.random.default_rng([seed, 1])
    betas, shares = study.expression.to_numpy().copy(), study.proportions.to_numpy()
    sizes = np.array([CHANGES[change].get(rank, 0) for rank in range(shares.shape[1])])
    sizes *= SCALES[name]
    signs = rng.choice([-1, 1], betas.shape[1])
    after = betas.mean(axis=0) + np.outer(sizes, signs)
    possible = np.flatnonzero(((after > 0) & (after < 1)).all(axis=0))
    chosen = rng.choice(possible, round(CHANGED * betas.shape[1]), replace=False)
    betas[:, chosen] += np.outer(study.is_case * (shares @ sizes), signs[chosen])
    table = pd.DataFrame(betas.clip(0, 1), study.expression.index, study.expression.columns)
    truth = np.outer(sizes != 0, np.isin(np.arange(betas.shape[1]), chosen))
    return Study(table, study.proportions, study.is_case), truth


def simulate_samples(samples: int) -> tuple[pd.DataFrame, np.ndarray]:
    rng, names = np.random.default_rng(0), [f"s{number}" for number in range(samples)]
    shares = pd.DataFrame(rng.dirichlet(list(BLOOD.values()), samples), names, list(BLOOD))
    return shares, rng.random(samples) < 0.5


def simulate_betas(cpgs: range, shares: pd.DataFrame, is_case: np.ndarray) -> pd.DataFrame:
    """CpGs x samples. One CpG in 1,000 changes in CD4 T cells, and one value in 2,000 fails."""
    rng = np.random.default_rng(cpgs.start)
    logits = rng.choice([-2.7, 0, 2.2], (len(cpgs), 1), p=[0.35, 0.2, 0.45])
    levels = 1 / (1 + np.exp(-logits - rng.normal(0, 0.4, (len(cpgs), shares.shape[1]))))
    betas = levels @ shares.to_numpy().T
    betas[::1000] += np.outer(0.3 * np.sign(0.5 - levels[::1000, 1]), is_case * shares["CD4T"])
    betas += 0.15 * betas * (1 - betas) * rng.standard_normal(betas.shape, np.float32)
    betas.flat[rng.integers(betas.size, size=betas.size // 2000)] = np.nan
    return pd.DataFrame(betas.clip(0, 1).round(4), [f"cg{n:08}" for n in cpgs], shares.index)


def write_simulated(folder: Path, cpgs: int, samples: int, **settings: object) -> Path:
    """A gzipped table, a sheet, a manifest and their config, which is returned."""
    shares, is_case = simulate_samples(samples)
    sheet = shares.assign(state=np.where(is_case, "case", "control"))
    sheet.rename_axis("sample").to_csv(folder / "samples.csv")
    with igzip.open(folder / "betas.csv.gz", "wb", compresslevel=1) as file:
        for start in range(0, cpgs, 5000):
            part = simulate_betas(range(start, min(start + 5000, cpgs)), shares, is_case)
            table = pa.Table.from_pandas(part.reset_index(names="ID_REF"))
            pyarrow.csv.write_csv(table, file, pyarrow.csv.WriteOptions(include_header=not start))
    rows = (
        f"cg{n:08},{1 + 22 * n // cpgs},{1 + 3000 * (n % (cpgs // 22))},G{n // 30}"
        for n in range(cpgs)
    )
    (folder / "manifest.csv").write_text("\n".join(["IlmnID,CHR,MAPINFO,UCSC_RefGene_Name", *rows]))
    dataset = {
        "expression": "betas.csv.gz",
        "samples": "samples.csv",
        "annotation": "manifest.csv",
        "proportions": {"columns": list(BLOOD)},
        "group": {"column": "state", "reference": "control"},
    }
    (folder / "config.yaml").write_text(yaml.safe_dump({"datasets": {"study": dataset | settings}}))
    return folder / "config.yaml"
