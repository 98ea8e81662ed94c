"""Record the config, versions and input checksums that produced the results."""

import platform
from pathlib import Path

from biasvar.files import read_json, write_json
from biasvar.orchestration.checksums import compute_checksum
from biasvar.orchestration.worker.context import open_job

with open_job() as job:
    provenance = job.params["provenance"]
    provenance["r"] = read_json(job.input["r_versions"]) if job.input["r_versions"] else None
    # In a module, the params have no checksum of a file that Snakemake tracks.
    provenance["input_sha256"] = {
        name: job.params["checksums"].get(file) or compute_checksum(Path(file).expanduser())
        for file, name in job.params["published_names"].items()
    }
    provenance["machine"] = f"{platform.system()} {platform.machine()}"
    write_json(job.output["provenance"], provenance)
