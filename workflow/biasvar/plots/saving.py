"""Saving of figures as PNG and SVG, with their data and captions. The bytes are deterministic."""

from collections.abc import Iterable
from pathlib import Path

from biasvar.files import write_atomically, write_csv, write_json
from biasvar.native_libraries import raise_malloc_threshold
from biasvar.output_paths import get_captions_file
from biasvar.plots.canvas import Canvas, CaptionedFigure, FigureKind
from biasvar.plots.layout import finalize_layout
from biasvar.plots.style import use_style


def save_figures(
    figures: Iterable[tuple[str, FigureKind, CaptionedFigure]],
    output_directory: str,
    font_size: float,
    dpi: int,
) -> None:
    """Write `<name>.{png,svg,csv}` for each `(name, kind, figure)`, and one file of captions.

    `figures` must be lazy: the style applies only to what is drawn while it is consumed.
    """
    raise_malloc_threshold()
    captions = {}
    with use_style(font_size):
        for name, kind, captioned in figures:
            _save_figure(captioned.figure, Path(output_directory), name, dpi)
            captions[name] = {
                "kind": kind,
                "title": captioned.title,
                "see": captioned.takeaway,
                "setup": captioned.setup,
                "inches": captioned.figure.get_size_inches().tolist(),
            }
    write_json(get_captions_file(output_directory), captions)


def _save_figure(figure: Canvas, directory: Path, name: str, dpi: int) -> None:
    figure.set_dpi(dpi)
    finalize_layout(figure)
    with write_atomically(directory / f"{name}.png") as file:
        figure.savefig(file, format="png", dpi=dpi, pil_kwargs={"compress_level": 3})
    with write_atomically(directory / f"{name}.svg") as file:
        figure.savefig(file, format="svg", dpi=dpi, metadata={"Date": None, "Creator": None})
    write_csv(directory / f"{name}.csv", figure.data)
