"""What the usual column names mean."""

import re

_SYMBOL = (
    r"(gene|hgnc|mgi|official|approved|officialgene|associatedgene|externalgene)?symbols?"
    r"|(external|associated)?genenames?|genes?|hugo(symbol)?|hgnc|ilmngene"
)
_FEATURE_ID = (
    r"(gene|feature|probe|probeset|transcript|target|tracking|row)?(stable)?(ids?|names?)|idref"
    r"|features?|probes?|probesets?|transcripts?"
    r"|(entrez|ncbi|ensembl|ensg)(gene|transcript)?(id)?(version)?"
)
_SAMPLE_ID = r"(sample|array|library|mixture|geo|gsm)(s|id|name|accession)?|id|name|accession|run"
_ABOUT_FEATURE = (
    r"chr|chrom|chromosome(name)?|seqnames|(gene)?(start|end|stop)(position)?|strand|width|locus"
    r"|(gene|transcript|effective|exon)?length|gc(content)?|taxid|description|(gene)?(bio)?type"
    r"|(row)?(total|sum|mean|average|median|sd)|basemean|aveexpr|logcpm|logfc|log2(fc|foldchange)"
    r"|lfcse|stat|pvalue|padj|adjpval|qvalue|fdr|index|rownumber"
)
_DETECTION = r"(?!adjpval$)(.*?)(detection(p|pval|pvalue)?|detp(val)?|(?<=.)pval(ue)?)s?\d*"


def _matches(pattern: str, heading: str) -> bool:
    return re.fullmatch(pattern, _plain(heading)) is not None


def _plain(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.casefold())


def detected_sample(heading: str) -> str | None:
    """Whose detection p-values a column holds: "" if it does not say, and None if it holds none."""
    found = re.fullmatch(_DETECTION, _plain(heading))
    return found[1] if found else None


def sample_of_betas(heading: str) -> str:
    """A sample's name, spelled as `detected_sample` spells it."""
    return re.sub(r"(?<=.)((avg|average)?beta(value)?s?|mvalues?)$", "", _plain(heading))


def names_symbols(heading: str) -> bool:
    return _matches(_SYMBOL, heading)


def names_feature_ids(heading: str) -> bool:
    return _matches(_FEATURE_ID, heading)


def names_sample_ids(heading: str) -> bool:
    return _matches(_SAMPLE_ID, heading)


def names_counts(heading: str) -> bool:
    return _matches(r"(raw|read|expected|est|estimated|num)?(read|count)s?", heading)


def names_ids(heading: str) -> bool:
    return names_feature_ids(heading) or names_symbols(heading) or names_sample_ids(heading)


def describes_features(heading: str) -> bool:
    """Whether a column is about the features, and so no sample even if it holds numbers."""
    return _matches(f"{_SYMBOL}|{_FEATURE_ID}|{_ABOUT_FEATURE}|{_DETECTION}", heading)


def names_a_summary(row_name: str) -> bool:
    """Whether a row is a spreadsheet's total or average."""
    return _matches(r"(grand|column)?(totals?|sum|mean|average|median|sd)", row_name)
