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
    r"|lfcse|stat|pvalue|padj|adjpval|qvalue|fdr|.*detection(pval(ue)?)?\d*|index|rownumber"
)


def _matches(pattern: str, heading: str) -> bool:
    return re.fullmatch(pattern, re.sub(r"[\W_]", "", heading.casefold())) is not None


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
    return _matches(f"{_SYMBOL}|{_FEATURE_ID}|{_ABOUT_FEATURE}", heading)


def names_a_summary(row_name: str) -> bool:
    """Whether a row is a spreadsheet's total or average."""
    return _matches(r"(grand|column)?(totals?|sum|mean|average|median|sd)", row_name)
