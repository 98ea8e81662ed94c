"""A chapter of the page: its entry in the contents, its sections and its numbered figures."""

from dataclasses import dataclass, field
from pathlib import Path

from markupsafe import Markup

from biasvar.files import read_json
from biasvar.output_paths import get_captions_file
from biasvar.report.embedding import embed_file, embed_svg
from biasvar.report.rendering import render_macro


@dataclass(eq=False)
class Chapter:
    """Rendering `body` appends to `sections` (title by anchor) and to `figures` (names)."""

    id: str
    number: int
    title: str
    figure_directory: Path
    subtitle: str = ""
    body: Markup = field(default_factory=Markup, kw_only=True)
    sections: dict[str, str] = field(default_factory=dict, init=False)
    figures: list[str] = field(default_factory=list, init=False)

    def __post_init__(self) -> None:
        self.captions = read_json(get_captions_file(str(self.figure_directory)))

    @property
    def unplaced_figures(self) -> list[str]:
        """The saved figures that have not been rendered yet."""
        return [name for name in self.captions if name not in self.figures]

    def add_section(self, title: str) -> str:
        """Add a section to the contents, and return its anchor."""
        anchor = f"{self.id}.{len(self.sections) + 1}"
        self.sections[anchor] = title
        return anchor

    def render_figure(self, name: str) -> Markup:
        """Return the figure with its caption on the first call, and a link to it on later ones."""
        if name in self.figures:
            return render_macro("figure_link", self, name)
        self.figures.append(name)
        image_url = embed_svg(self.figure_directory / f"{name}.svg")
        data = embed_file(self.figure_directory / f"{name}.csv", f"{self.id}-{name}")
        return render_macro("figure", self, name, image_url, data)

    def render_figure_label(self, name: str) -> Markup:
        """Return the HTML before a figure's download links. Subclasses may override this."""
        return Markup()

    def render_figure_links(self, name: str) -> Markup:
        """Return the HTML after a figure's download links. Subclasses may override this."""
        return Markup()

    def get_figure_anchor(self, name: str) -> str:
        return f"{self.id}.figure.{name}"

    def get_figure_number(self, name: str) -> str:
        return f"{self.number}.{self.figures.index(name) + 1}"
