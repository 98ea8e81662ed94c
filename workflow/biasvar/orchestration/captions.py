"""Figure captions for `snakemake --report`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from biasvar.files import read_json
from biasvar.output_paths import get_captions_file


@dataclass(frozen=True)
class Captions:
    """Reads captions on demand, since they do not exist yet when the Snakefile is parsed."""

    figures_directory: Path

    def read_caption(self, wildcards: Any) -> dict[str, str]:
        """Return the caption of the figure with the wildcards `directory` and `name`."""
        file = Path(get_captions_file(str(self.figures_directory / wildcards.directory)))
        captions = read_json(file) if file.exists() else {}
        placeholder = {"title": wildcards.name, "see": "", "setup": "", "kind": "not of this build"}
        return captions.get(wildcards.name, placeholder)

    def __str__(self) -> str:
        return "captions.json"
