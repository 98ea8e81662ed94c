rule claims:
    input:
        results=list_source_results(SOURCES),
        job=build.track_job("claims"),
    output:
        claims=report("results/claims.csv", caption="captions/claims.rst", category="Overview"),
    log:
        "results/logs/claims.log",
    localrule: True
    params:
        sources=SOURCES,
        study_configs=build.params.dump_source_studies(SOURCES),
        code=fingerprint_script("claims", list_source_files(SOURCES, "claims")),
    message:
        "Writing claims.csv"
    run:
        build.run_script("claims", input, output, wildcards, threads, log)


rule lesson:
    input:
        job=build.track_job("lesson"),
    output:
        fits="results/data/lesson/fits.npz",
    log:
        "results/logs/lesson.log",
    priority: MERGE_PRIORITY
    localrule: True
    params:
        seed=CONFIG.seed,
        code=lambda wildcards: fingerprint_script("lesson"),
    message:
        "Fitting the opening lesson"
    run:
        build.run_script("lesson", input, output, wildcards, threads, log)


rule notebook:
    input:
        job=build.track_job("notebook"),
    output:
        notebook="results/notebooks/{source}.ipynb",
    log:
        "results/logs/notebooks/{source}.log",
    localrule: True
    params:
        code=lambda wildcards: fingerprint_script(
            "notebook", list_source_files([wildcards.source], "notebook")
        ),
    message:
        "Writing the notebook of {wildcards.source}"
    run:
        build.run_script("notebook", input, output, wildcards, threads, log)


# It depends on all results, so that it never describes an unfinished build.
rule provenance:
    input:
        unpack(get_report_contents),
        r_versions=get_r_versions,
        job=build.track_job("provenance"),
    output:
        provenance=report(
            "results/provenance.json", caption="captions/provenance.rst", category="Overview"
        ),
    log:
        "results/logs/provenance.log",
    localrule: True
    params:
        provenance=build.params.get_provenance,
        published_names=build.params.get_published_names,
        checksums=lambda wildcards: build.params.compute_data_checksums(STUDIES),
        code=fingerprint_script("provenance"),
    message:
        "Writing provenance.json"
    run:
        build.run_script("provenance", input, output, wildcards, threads, log)


rule report:
    input:
        unpack(get_report_contents),
        source_results=list_source_results(SOURCES),
        provenance=rules.provenance.output.provenance,
        job=build.track_job("report"),
    output:
        report=report("results/report.html", caption="captions/report.rst", category="Overview"),
    log:
        "results/logs/report.log",
    localrule: True
    params:
        user_studies=USER_STUDIES,
        sources=SOURCES,
        source_studies=build.resolved.source_studies,
        code=fingerprint_script("report", list_source_files(SOURCES)),
    message:
        "Writing the report"
    run:
        build.run_script("report", input, output, wildcards, threads, log)
