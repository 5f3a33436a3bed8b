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
from tests.geo_files import log_values, put, put_series

TUTORIAL = Path(__file__).parents[2] / "docs" / "tutorial.md"


def follow(heading, folder, mirror, gene_sets):
    section = TUTORIAL.read_text().split(f"\n## {heading}\n")[1].split("\n## ")[0]
    for language, block in re.findall(r"```(\w+)\n(.*?)```", section, re.DOTALL):
        if language == "yaml":
            config = next(folder.rglob("config.yaml"))
            text, commented = config.read_text(), f"# {block.split('\n')[0].strip()}"
            assert commented in text
            lines = re.sub(r"https://[^]]+", gene_sets, block.lstrip())
            config.write_text(text.replace(commented, f"{lines}    permutations: 300"))
            continue
        arguments = ["-c", block] if language == "python" else ["-m", *shlex.split(block)]
        if "init" in arguments:
            arguments += ["--geo-mirror", str(mirror)]
        # The config is to remember the mirror; if it did not, GEO must still not be called.
        environment = os.environ | {"https_proxy": "no-network://", "no_proxy": "127.0.0.1"}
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


def test_from_an_accession_to_genes_and_pathways(tmp_path, server):
    simulate_blood(tmp_path / "mirror")
    sets = [
        [f"from {start}", "", *(f"GENE{start + n}" for n in range(20))] for start in (0, 50, 90)
    ]
    server.files["sets.gmt"] = "\n".join(map("\t".join, sets)).encode()
    address = f"{server.url}/sets.gmt"
    follow("Blood arrays of kidney recipients", tmp_path, tmp_path / "mirror", address)
    assert (tmp_path / "results" / "GSE20300" / "report.html").stat().st_size
    leading = pd.read_csv(tmp_path / "monocytes_up.csv")
    assert set(leading["feature"][:20]) == {f"GENE{number}" for number in range(20)}
    pathway = pd.read_csv(tmp_path / "monocyte_pathways.csv").iloc[0]
    assert (pathway["set"], pathway["statistic"] > 0) == ("from 0", True)


def test_whole_bloods_with_proportions_from_their_sorted_cells(shared, tmp_path):
    # The shared mirror lacks NCBI's gene table, so the set is by Ensembl id.
    cd177, hp, mmp8 = "ENSG00000204936", "ENSG00000257017", "ENSG00000118113"
    arg1, s100a12, il1r2 = "ENSG00000118520", "ENSG00000163221", "ENSG00000115590"
    mmp9, ltf, lcn2 = "ENSG00000100985", "ENSG00000012223", "ENSG00000148346"
    members = [cd177, hp, mmp8, arg1, s100a12, il1r2, mmp9, ltf, lcn2]
    sets = put(tmp_path, "sets.gmt", "\t".join(["granules", "", *members]))
    follow("RNA-seq with sorted cells", tmp_path, shared / "geo", str(sets))
    results = tmp_path / "sepsis" / "results" / "GSE60424"
    proportions = pd.read_csv(results / "proportions.tsv", sep="\t", index_col="sample")
    assert set(proportions) == {"Neutrophils", "Monocytes", "Lymphocytes"}
    samples = pd.read_csv(results / "samples.tsv", sep="\t", index_col="sample")
    assert proportions["Neutrophils"].groupby(samples["diseasestatus"]).mean().idxmax() == "Sepsis"
    groups = pd.read_csv(results / "groups.tsv", sep="\t")
    assert groups["group"].value_counts().to_dict() == {"reference": 17, "case": 3}
    tissue = pd.read_parquet(results / "genes.parquet").query("test == 'whole_tissue'")
    called = tissue.query("fdr <= 0.05")["feature"]
    assert len(called) > 2000
    assert cd177 in set(called)
    [raised] = pd.read_parquet(results / "sets.parquet").query("test == 'whole_tissue'")[
        "statistic"
    ]
    assert raised > 2
