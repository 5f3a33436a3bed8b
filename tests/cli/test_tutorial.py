"""Follow docs/tutorial.md, block by block, with fewer permutations."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from cssam.prepare.proportions.blood import MARKERS
from tests.geo_files import log_values, put_series

TUTORIAL = Path(__file__).parents[2] / "docs" / "tutorial.md"


def follow(heading, folder, mirror):
    section = TUTORIAL.read_text().split(f"\n## {heading}\n")[1].split("\n## ")[0]
    for language, block in re.findall(r"```(\w+)\n(.*?)```", section, re.DOTALL):
        if language == "yaml":
            config = next(folder.rglob("config.yaml"))
            text, commented = config.read_text(), f"# {block.strip()}"
            place = commented if commented in text else "samples: samples.tsv\n"
            config.write_text(text.replace(place, f"{place}\n{block}    permutations: 300\n"))
            continue
        arguments = ["-c", block] if language == "python" else ["-m", *shlex.split(block)]
        if "init" in arguments:
            arguments += ["--geo-mirror", str(mirror)]
        # The config is to remember the mirror; if it did not, GEO must still not be called.
        environment = os.environ | {"https_proxy": "no-network://", "no_proxy": ""}
        done = subprocess.run(
            [sys.executable, *arguments],
            cwd=folder,
            env=environment,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stdout + done.stderr


def simulate_blood(mirror):
    """A stand-in for GSE20300, in which rejection raises the first 20 genes in monocytes."""
    random = np.random.default_rng(1)
    rejecting = np.arange(24) < 15
    neutrophils, lymphocytes, monocytes = random.dirichlet([4, 3, 2], 24).T
    values = log_values(300, 24).rename(index=lambda name: f"GENE{name.removesuffix('_at')}")
    values.iloc[:20] += 12 * monocytes * rejecting
    markers = pd.read_csv(MARKERS, sep="\t", index_col="symbol")
    shares = {"Neutrophils": neutrophils, "Monocytes": monocytes}
    for symbol, marker in markers.iterrows():
        values.loc[symbol] = np.log2(marker["cpm"] * shares.get(marker["cells"], lymphocytes / 3))
    states = [f"transplant state: {'Acute Rejection' if case else 'Stable'}" for case in rejecting]
    fields = {"source_name_ch1": "whole blood", "data_processing": "RMA"}
    put_series(mirror, values, "GSE20300", characteristics=[states], **fields)


def test_from_an_accession_to_a_gene_list(tmp_path):
    simulate_blood(tmp_path / "mirror")
    follow("Blood arrays of kidney recipients", tmp_path, tmp_path / "mirror")
    for name in ("report.html", "top_genes.xlsx", "summary.tsv"):
        assert (tmp_path / "results" / "GSE20300" / name).stat().st_size
    leading = pd.read_csv(tmp_path / "monocytes_up.csv")
    assert set(leading["symbol"][:20]) == {f"GENE{number}" for number in range(20)}


def test_whole_bloods_with_proportions_from_their_sorted_cells(shared, tmp_path):
    follow("RNA-seq with sorted cells", tmp_path, shared / "geo")
    results = tmp_path / "ms" / "results" / "GSE60424"
    proportions = pd.read_csv(results / "proportions.tsv", sep="\t", index_col="sample")
    assert len(proportions) == 20
    assert proportions.mean().idxmin() == "Monocytes"
    assert set(proportions) == {"Neutrophils", "Monocytes", "Lymphocytes"}
    np.testing.assert_allclose(proportions.sum(axis=1), 1)
    samples = pd.read_csv(results / "samples.tsv", sep="\t", index_col="sample")
    assert proportions["Neutrophils"].groupby(samples["diseasestatus"]).mean().idxmax() == "Sepsis"
    groups = pd.read_csv(results / "groups.tsv", sep="\t")
    assert groups["group"].value_counts().to_dict() == {"reference": 14, "case": 6}
    genes = pd.read_parquet(results / "genes.parquet")
    assert set(genes["contrast"]) == {"MS vs rest"}
    assert set(genes["proportions"]) == {"estimated"}
    assert "estimate" in (results / "report.html").read_text()
