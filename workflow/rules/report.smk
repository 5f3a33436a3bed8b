REPORT_OUTPUTS = {
    "findings": "results/{dataset}/findings.txt",
    "page": report(
        "results/{dataset}/report.html",
        caption="../report/report.rst",
        category="{dataset}",
        labels={"output": "Report"},
    ),
    "figures": report(
        directory("results/{dataset}/steps/published"),
        patterns=["figures/{figure}.png"],
        caption="../report/figure.rst",
        category="{dataset}",
        labels={"output": "{figure}"},
    ),
}


rule report:
    input:
        lambda wildcards: report_inputs(wildcards.dataset),
        sources=rules.fetch.output.sources,
    output:
        **REPORT_OUTPUTS,
        top_genes=report(
            "results/{dataset}/top_genes.xlsx",
            caption="../report/top_genes.rst",
            category="{dataset}",
            labels={"output": "Top genes"},
        ),
    log:
        "logs/{dataset}/report.log",
    wildcard_constraints:
        dataset=datasets_where(lambda study: study.is_compared),
    conda:
        "../../envs/cssam.yaml"
    resources:
        mem_mb=memory(report_mb),
        runtime=minutes(per_data_mb(0.5)),
    params:
        settings=lambda wildcards: settings_of(wildcards.dataset),
        code=code("report"),
    message:
        "{wildcards.dataset}: wrote the report"
    script:
        "../../scripts/report.py"


use rule report as quality_report with:
    output:
        **REPORT_OUTPUTS,
    wildcard_constraints:
        dataset=datasets_where(lambda study: not study.is_compared),
