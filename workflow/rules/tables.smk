rule read_table:
    input:
        unpack(lambda wildcards: get_raw_data(wildcards.study)),
        job=build.track_job("read_table"),
    output:
        rows="results/data/studies/{study}/table.parquet",
        notes="results/data/studies/{study}/table.json",
    log:
        "results/logs/read_table/{study}.log",
    wildcard_constraints:
        study=match_studies_with_files("table"),
    priority: DATA_PRIORITY
    resources:
        mem_mb=estimate_reading_memory,
        runtime=estimate_reading_runtime,
    params:
        reader_config=build.params.get_reader_config,
        task=build.params.get_task,
        checksums=build.params.get_data_checksums,
        code=fingerprint_script("read_table"),
    message:
        "Reading the table of {wildcards.study}"
    run:
        build.run_script("read_table", input, output, wildcards, threads, log)


# The same for a study with an external test set, which has two more outputs.
rule read_table_and_test:
    input:
        unpack(lambda wildcards: get_raw_data(wildcards.study)),
        job=build.track_job("read_table_and_test"),
    output:
        rows="results/data/studies/{study}/table.parquet",
        notes="results/data/studies/{study}/table.json",
        test_rows="results/data/studies/{study}/test/table.parquet",
        test_notes="results/data/studies/{study}/test/table.json",
    log:
        "results/logs/read_table/{study}.log",
    wildcard_constraints:
        study=match_studies_with_files("table", "test"),
    priority: DATA_PRIORITY
    resources:
        mem_mb=estimate_reading_memory,
        runtime=estimate_reading_runtime,
    params:
        reader_config=build.params.get_reader_config,
        task=build.params.get_task,
        checksums=build.params.get_data_checksums,
        code=fingerprint_script("read_table"),
    message:
        "Reading the table of {wildcards.study}"
    run:
        build.run_script("read_table", input, output, wildcards, threads, log)


# For a study with `terms_sample`. Detection runs once here, and the `fit` jobs load only the sample.
rule sample_table:
    input:
        unpack(lambda wildcards: get_clean_tables(wildcards.study)),
        job=build.track_job("sample_table"),
    output:
        split="results/data/studies/{study}/split.npz",
        sample_rows="results/data/studies/{study}/sample/table.parquet",
        sample_notes="results/data/studies/{study}/sample/table.json",
        sample_split="results/data/studies/{study}/sample/split.npz",
    log:
        "results/logs/sample_table/{study}.log",
    priority: DATA_PRIORITY
    resources:
        mem_mb=estimate_reading_memory,
        runtime=estimate_reading_runtime,
    params:
        data=build.params.get_sampling_config,
        code=fingerprint_script("sample_table"),
    message:
        "Sampling the table of {wildcards.study} for the terms"
    run:
        build.run_script("sample_table", input, output, wildcards, threads, log)
