checkpoint deconvolve:
    """Check the design, fit the observed groups, and time a relabelling for the shards' plan."""
    input:
        lambda wildcards: dataset_files(wildcards.dataset),
        sources=rules.fetch.output.sources,
    output:
        prepared=directory("results/{dataset}/cache/prepared"),
    log:
        "logs/{dataset}/deconvolve.log",
    priority: 3
    conda:
        "../../envs/cssam.yaml"
    resources:
        mem_mb=memory(copies_mb(30)),
        runtime=minutes(per_data_mb(2)),
    params:
        settings=lambda wildcards: settings_of(wildcards.dataset),
        code=code("deconvolve"),
        pickled_with=LIBRARY_VERSIONS,
    message:
        "{wildcards.dataset}: fitted the groups"
    script:
        "../../scripts/deconvolve.py"


rule permute:
    """A shard's path holds a digest of its code, inputs and settings, so no date outdates it."""
    input:
        prepared=ancient("results/{dataset}/cache/prepared"),
    output:
        shard="results/{dataset}/cache/shards/{key}/{start}-{stop}.npz",
    log:
        "logs/{dataset}/permute/{key}-{start}-{stop}.log",
    priority: 3
    conda:
        "../../envs/cssam.yaml"
    threads: 1
    resources:
        mem_mb=memory(shard_mb),
        runtime=minutes(shard_seconds),
    message:
        "{wildcards.dataset}: relabellings {wildcards.start} to {wildcards.stop}"
    script:
        "../../scripts/permute.py"


rule merge:
    input:
        prepared="results/{dataset}/cache/prepared",
        shards=shard_files,
    output:
        genes="results/{dataset}/genes.parquet",
        summary=report(
            "results/{dataset}/summary.tsv",
            caption="../report/summary.rst",
            category="{dataset}",
            labels={"output": "Summary"},
        ),
        composition="results/{dataset}/composition.tsv",
        curves="results/{dataset}/curves.parquet",
        precision="results/{dataset}/precision.tsv",
        groups="results/{dataset}/groups.tsv",
        notes="results/{dataset}/steps/analysis.json",
    log:
        "logs/{dataset}/merge.log",
    priority: 3
    conda:
        "../../envs/cssam.yaml"
    resources:
        mem_mb=memory(merge_mb),
        runtime=minutes(merge_seconds),
    params:
        code=code("merge"),
    message:
        "{wildcards.dataset}: merged the shards into FDRs"
    script:
        "../../scripts/merge.py"


rule validate:
    input:
        lambda wildcards: dataset_files(wildcards.dataset),
        sources=rules.fetch.output.sources,
    output:
        measures="results/{dataset}/validation.tsv",
        picture=report(
            "results/{dataset}/validation.png",
            category="{dataset}",
            labels={"output": "Deconvolved against pure samples"},
        ),
        pdf="results/{dataset}/validation.pdf",
        profiles="results/{dataset}/validation.parquet",
    log:
        "logs/{dataset}/validate.log",
    conda:
        "../../envs/cssam.yaml"
    resources:
        mem_mb=memory(copies_mb(20)),
        runtime=minutes(per_data_mb(0.5)),
    params:
        settings=lambda wildcards: settings_of(wildcards.dataset),
        code=code("validate"),
    message:
        "{wildcards.dataset}: compared with the pure samples"
    script:
        "../../scripts/validate.py"
