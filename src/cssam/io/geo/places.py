"""Where GEO keeps each kind of file, and where a mirror keeps those outside GEO's tree."""

import re
from typing import NamedTuple

from cssam.core.errors import InputError

NCBI_FILES = "https://ftp.ncbi.nlm.nih.gov"
GEO_TREE = f"{NCBI_FILES}/geo"
GEO_SITE = "https://www.ncbi.nlm.nih.gov/geo"
BRANCHES = {"GSE": "series", "GPL": "platforms", "GSM": "samples"}


class Remote(NamedTuple):
    place: str
    """The path in GEO's tree, in a mirror and among the downloads."""
    url: str | None = None
    """Where the file lives if GEO's tree does not hold it."""


def as_accession(text: str, prefix: str) -> str:
    """An accession in GEO's spelling. It becomes part of paths, so nothing else may pass."""
    accession = text.strip().upper()
    if not re.fullmatch(rf"{prefix}[0-9]{{1,9}}", accession):
        raise InputError(
            f"'{text}' is not one of GEO's {BRANCHES[prefix]}. "
            f"Give {prefix} and a number, such as {prefix}570."
        )
    return accession


def folder_of(accession: str) -> str:
    prefix, number = accession[:3], accession[3:]
    return f"{BRANCHES[prefix]}/{prefix}{number[:-3]}nnn/{accession}"


def matrix_folder(series: str) -> str:
    return f"{folder_of(series)}/matrix/"


def series_matrix(series: str, platform: str | None = None) -> Remote:
    part = f"-{platform}" if platform else ""
    return Remote(f"{matrix_folder(series)}{series}{part}_series_matrix.txt.gz")


def supplementary_file(series: str, name: str) -> Remote:
    if "/" in name or "\\" in name or not name.strip("."):
        raise InputError(
            f"`table: {name}` must be the bare name of one of {series}'s supplementary files. "
            "For a file of your own, use `expression`."
        )
    return Remote(f"{folder_of(series)}/suppl/{name}")


def platform_tables(platform: str, series: str | None) -> list[Remote]:
    """The files that can hold a platform's symbols, best first."""
    folder = folder_of(platform)
    query = f"{GEO_SITE}/query/acc.cgi?targ=self&acc={platform}&form=text&view=full"
    return [
        Remote(f"{folder}/annot/{platform}.annot.gz"),
        Remote(f"{folder}/soft/{platform}.soft", query),
        Remote(f"{folder}/soft/{platform}.soft.gz"),
        *([Remote(f"{folder_of(series)}/soft/{series}_family.soft.gz")] if series else []),
    ]


def ncbi_counts(series: str) -> Remote:
    name = f"{series}_raw_counts_GRCh38.p13_NCBI.tsv.gz"
    query = f"{GEO_SITE}/download/?type=rnaseq_counts&acc={series}&format=file&file={name}"
    return Remote(supplementary_file(series, name).place, query)


def ncbi_genes() -> Remote:
    name = "Human.GRCh38.p13.annot.tsv.gz"
    return Remote(name, f"{GEO_SITE}/download/?format=file&type=rnaseq_counts&file={name}")


def gene_tables(organism: str) -> list[Remote]:
    """The files that give a mammal's symbols by Entrez and Ensembl id, best first."""
    name = f"{organism.replace(' ', '_')}.gene_info.gz"
    current = Remote(f"gene/{name}", f"{NCBI_FILES}/gene/DATA/GENE_INFO/Mammalia/{name}")
    return [current, ncbi_genes()] if organism == "Homo sapiens" else [current]


def transcripts_table(assembly: str) -> Remote:
    """The symbols by RefSeq accession. NCBI's table for all species has several gigabytes."""
    name, digits = f"{assembly}_feature_table.txt.gz", "/".join(re.findall(r"\d{3}", assembly)[:3])
    return Remote(f"gene/{name}", f"{NCBI_FILES}/genomes/all/GCF/{digits}/{assembly}/{name}")
