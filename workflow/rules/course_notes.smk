# The course notes take their samples and trees from R. The first two rules exist even if that
# source is disabled, since a user study may read one of R's tables.
import yaml

from biasvar.project import R_SPEC


# Local, since it is the only rule that needs the network.
rule r_environment:
    input:
        job=build.track_job("r_environment"),
    output:
        environment=course_notes.R_ENVIRONMENT,
    log:
        "results/logs/r_environment.log",
    priority: DATA_PRIORITY
    localrule: True
    params:
        spec=yaml.safe_load(R_SPEC.read_bytes()),
        user_environment=lambda wildcards: CONFIG.r_environment,
        code=fingerprint_script("r_environment"),
    message:
        "Setting up R"
    run:
        build.run_script("r_environment", input, output, wildcards, threads, log)


rule r_course_notes:
    input:
        environment=rules.r_environment.output.environment,
        job=build.track_job("r_course_notes"),
    output:
        **course_notes.R_OUTPUTS,
    log:
        "results/logs/r_course_notes.log",
    priority: DATA_PRIORITY
    resources:
        mem_mb=lambda wildcards, attempt: get_memory_limit(attempt),
        runtime=lambda wildcards, attempt: get_runtime_limit(attempt),
    params:
        user_environment=lambda wildcards: CONFIG.r_environment,
        code=fingerprint_script("r_course_notes"),
    message:
        "Drawing the course notes' samples in R"
    run:
        build.run_script("r_course_notes", input, output, wildcards, threads, log)


if course_notes.SOURCE in SOURCES:

    rule course_notes_fits:
        input:
            unpack(lambda wildcards: get_training_data(course_notes.TREE_STUDY)),
            curve=rules.r_course_notes.output.curve,
            mixture=rules.r_course_notes.output.mixture,
            job=build.track_job("course_notes_fits"),
        output:
            **course_notes.FIT_OUTPUTS,
        log:
            "results/logs/course_notes_fits.log",
        priority: MERGE_PRIORITY
        localrule: True
        params:
            model_config=build.params.get_tree_config,
            code=fingerprint_script("course_notes_fits"),
        message:
            "Fitting the course notes' models to R's samples"
        run:
            build.run_script("course_notes_fits", input, output, wildcards, threads, log)
