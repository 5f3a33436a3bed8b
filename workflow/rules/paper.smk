if CONFIG.paper:
    MIXTURES, GROUPS = CONFIG.paper.mixtures, CONFIG.paper.groups
    SIMULATED = DATASETS[MIXTURES].simulated or DATASETS[GROUPS].simulated

    rule mixture_figures:
        input:
            dataset_files(MIXTURES),
            expand(rules.validate.output, dataset=MIXTURES),
            measures=f"results/{MIXTURES}/validation.tsv",
            sources=f"results/{MIXTURES}/steps/sources.json",
        output:
            figures=paper_figures("2", "S1", "S2", "S3", "S4"),
        log:
            "logs/paper/mixture_figures.log",
        conda:
            "../../envs/cssam.yaml"
        resources:
            mem_mb=memory(copies_mb(20)),
            runtime=minutes(per_data_mb(0.5)),
        params:
            settings=settings_of(MIXTURES),
            code=code("mixture_figures"),
        message:
            "paper: drew Figure 2 and Supplementary Figures 1 to 4"
        script:
            "../../scripts/mixture_figures.py"

    rule group_figures:
        input:
            dataset_files(GROUPS),
            expand(rules.merge.output, dataset=GROUPS),
            summary=f"results/{GROUPS}/summary.tsv",
            sources=f"results/{GROUPS}/steps/sources.json",
        output:
            figures=paper_figures("3", "S5", "S6", "S7", "S8"),
            fewer_features="results/paper/figureS5.tsv",
        log:
            "logs/paper/group_figures.log",
        priority: 1
        conda:
            "../../envs/cssam.yaml"
        resources:
            mem_mb=memory(copies_mb(30)),
            runtime=minutes(per_data_mb(2)),
        params:
            settings=settings_of(GROUPS),
            code=code("group_figures"),
        message:
            "paper: drew Figure 3 and Supplementary Figures 5 to 8"
        script:
            "../../scripts/group_figures.py"

    rule paper_report:
        """Local, as it is too short to queue for."""
        input:
            rules.mixture_figures.output,
            rules.group_figures.output,
            measures=rules.mixture_figures.input.measures,
            summary=rules.group_figures.input.summary,
        output:
            claims=report(
                "results/paper/claims.tsv",
                caption="../report/claims.rst",
                category="paper",
                labels={"output": "Claims"},
            ),
            page=report(
                "results/paper/report.html",
                caption="../report/paper_report.rst",
                category="paper",
                labels={"output": "Report"},
            ),
        log:
            "logs/paper/report.log",
        localrule: True
        conda:
            "../../envs/cssam.yaml"
        params:
            simulated=SIMULATED,
            datasets=[MIXTURES, GROUPS],
            code=code("paper_report"),
        message:
            "paper: checked the claims and wrote the report"
        script:
            "../../scripts/paper_report.py"


rule slides:
    """The simulations in Lin, Nadler, Attie and Yandell's slides on normal scores."""
    output:
        folder=report(
            directory("results/slides/steps/published"),
            patterns=["{figure}.png"],
            category="slides",
            labels={"output": "{figure}"},
        ),
    log:
        "logs/slides/slides.log",
    conda:
        "../../envs/cssam.yaml"
    resources:
        mem_mb=memory(lambda wildcards, input: 0),
        runtime=minutes(lambda wildcards, input: 20),
    params:
        code=code("slides"),
    message:
        "slides: ran the simulations"
    script:
        "../../scripts/slides.py"
