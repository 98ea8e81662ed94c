# A study's figures depend on its results, so the captions file is the only declared output. With
# directory(), Snakemake would also delete any files that the user keeps there.
rule study_figures:
    input:
        details=rules.decompose.output.details,
        job=build.track_job("study_figures", optional_outputs=list_possible_study_figures),
    output:
        captions="results/figures/studies/{study}/captions.json",
    log:
        "results/logs/figures/studies/{study}.log",
    priority: 1
    localrule: True
    params:
        style=CONFIG.style.model_dump(),
        code=fingerprint_script("study_figures"),
    message:
        "Drawing the figures of {wildcards.study}"
    run:
        build.run_script("study_figures", input, output, wildcards, threads, log)


# One rule per source, such as `figures_wiki`, since a rule's outputs cannot vary with a wildcard.
for source, figure_names in build.preflight.figure_names.items():

    rule:
        name:
            get_figures_rule_name(source)
        input:
            results=list_source_results([source]),
            job=build.track_job(get_figures_rule_name(source)),
        output:
            captions=f"results/figures/{source}/captions.json",
            figures=expand(
                "results/figures/{source}/{name}.{extension}",
                source=source,
                name=figure_names,
                extension=FIGURE_EXTENSIONS,
            ),
        log:
            f"results/logs/figures/{source}.log",
        priority: len(figure_names) * len(FIGURE_EXTENSIONS)
        localrule: True
        params:
            source=source,
            study_configs=build.params.dump_source_studies([source]),
            style=CONFIG.style.model_dump(),
            code=fingerprint_script("source_figures", list_source_files([source], "figures")),
        message:
            f"Drawing the figures of {source}"
        run:
            build.run_script("source_figures", input, output, wildcards, threads, log)
