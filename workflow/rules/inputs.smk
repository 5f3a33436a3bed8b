# One fetch at a time, so that datasets which share a file download it once.
workflow.register_resource("downloads", 1)


rule fetch:
    """Local, as compute nodes are often offline. What resources/downloads has is not fetched again."""
    input:
        lambda wildcards: own_files(DATASETS[wildcards.dataset]),
    output:
        sources="results/{dataset}/steps/sources.json",
        # Lost with Snakemake's record of the settings, without which no result can be trusted.
        recorded=touch(".snakemake/cssam/{dataset}"),
    log:
        "logs/{dataset}/fetch.log",
    priority: 2
    localrule: True
    conda:
        "../../envs/cssam.yaml"
    resources:
        downloads=1,
    params:
        settings=lambda wildcards: DATASETS[wildcards.dataset].to_fetch(),
        stamps=lambda wildcards: file_stamps(wildcards.dataset),
        mirror=CONFIG.geo_mirror,
        code=code("fetch"),
    message:
        "{wildcards.dataset}: gathered the inputs"
    script:
        "../../scripts/fetch.py"


rule normalize:
    input:
        sources=rules.fetch.output.sources,
    output:
        expression="results/{dataset}/expression.parquet",
        features="results/{dataset}/features.parquet",
        samples="results/{dataset}/samples.tsv",
        notes="results/{dataset}/steps/normalize.json",
    log:
        "logs/{dataset}/normalize.log",
    priority: 2
    conda:
        "../../envs/cssam.yaml"
    threads: lambda wildcards: 4 if has_cel_files(wildcards.dataset) else 1
    resources:
        mem_mb=memory(copies_mb(15)),
        runtime=minutes(per_data_mb(1)),
    params:
        settings=lambda wildcards: settings_of(wildcards.dataset, Expression),
        code=code("normalize"),
    message:
        "{wildcards.dataset}: read and normalised"
    script:
        "../../scripts/normalize.py"


rule proportions:
    input:
        rules.normalize.output,
        sources=rules.fetch.output.sources,
    output:
        fractions=report(
            "results/{dataset}/proportions.tsv",
            category="{dataset}",
            labels={"output": "Cell proportions"},
        ),
        notes="results/{dataset}/steps/proportions.json",
    log:
        "logs/{dataset}/proportions.log",
    priority: 2
    conda:
        "../../envs/cssam.yaml"
    resources:
        mem_mb=memory(copies_mb(15, VALUE_ROLES + REFERENCE_ROLES)),
        runtime=minutes(per_data_mb(2, VALUE_ROLES + REFERENCE_ROLES)),
    params:
        settings=lambda wildcards: settings_of(wildcards.dataset, Tissue),
        code=code("proportions"),
    message:
        "{wildcards.dataset}: found the cell proportions"
    script:
        "../../scripts/proportions.py"
