"""The style of every figure. The palette is Okabe and Ito's, for colour-blind readers."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cache
from typing import Any

import matplotlib as mpl
from matplotlib.font_manager import fontManager
from matplotlib.rcsetup import cycler
from matplotlib.typing import LineStyleType

BLUE, VERMILION, GREEN = "#0072B2", "#D55E00", "#009E73"
PURPLE, ORANGE, SKY_BLUE = "#CC79A7", "#E69F00", "#56B4E9"
BLACK, GRAY, LIGHT_GRAY = "#1A1A1A", "#767676", "#DDDDDD"

# For series that are not terms, such as models and classes. The terms' own colours come last.
SERIES_COLORS = (PURPLE, ORANGE, SKY_BLUE, BLACK, GREEN, BLUE, VERMILION, GRAY)
MARKERS = ("o", "^", "s", "D", "v", "P", "X", "*")
# Individual fits show variance and their average shows bias, so they share those colours.
FIT_COLOR, AVERAGE_COLOR, TRUTH_COLOR = VERMILION, BLUE, BLACK
AVERAGE_LINESTYLE = (0, (4, 1.2))

FONT_SIZE = 10
# Tried in turn for characters that DejaVu Sans lacks.
FALLBACK_FONTS = ("Noto Sans CJK JP", "Arial Unicode MS", "PingFang SC", "Microsoft YaHei")


@dataclass(frozen=True)
class TermStyle:
    label: str
    color: str
    linestyle: LineStyleType
    marker: str


TERM_STYLES = {
    "error": TermStyle("expected error", BLACK, "-", "o"),
    "bias2": TermStyle("bias²", BLUE, "-", "s"),
    "bias2_plus_noise": TermStyle("bias² + noise", BLUE, (0, (5, 1.5)), "s"),
    "variance": TermStyle("variance", VERMILION, "-", "^"),
    "noise": TermStyle("noise", GRAY, ":", ""),
    "train_error": TermStyle("training error", GREEN, "--", "v"),
    "bayes_error": TermStyle("Bayes error", GRAY, "-.", ""),
    "domingos_bias": TermStyle("Domingos's bias", BLUE, "--", "o"),
    "domingos_variance": TermStyle("net variance", VERMILION, "--", "o"),
    "domingos_noise": TermStyle("Domingos's noise", GRAY, "--", ""),
}


@cache
def _list_font_families() -> list[str]:
    installed = {font.name for font in fontManager.ttflist}
    return ["DejaVu Sans", *(name for name in FALLBACK_FONTS if name in installed), "sans-serif"]


def use_style(font_size: float = FONT_SIZE) -> AbstractContextManager[None]:
    """Return a context for making and saving figures. It ignores, then restores, `rcParams`."""
    line_scale = (font_size / FONT_SIZE) ** 0.7
    rc_params: Any = {key: value for key, value in mpl.rcParamsDefault.items() if key != "backend"}
    rc_params |= {
        "font.family": _list_font_families(),
        "font.size": font_size,
        "text.parse_math": False,  # so that a column named "price ($)" stays text
        "axes.titlesize": "medium",
        "axes.titleweight": "bold",
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.edgecolor": "#444444",
        "axes.axisbelow": True,
        "axes.prop_cycle": cycler(color=SERIES_COLORS),
        "axes.formatter.useoffset": False,
        "figure.constrained_layout.h_pad": 0.07,
        "figure.constrained_layout.w_pad": 0.07,
        "grid.color": "#EBEBEB",
        "lines.linewidth": 1.8 * line_scale,
        "lines.markersize": 4 * line_scale,
        "legend.frameon": False,
        "legend.fontsize": "medium",
        "legend.columnspacing": 1.5,
        "xtick.labelsize": font_size * 0.9,
        "ytick.labelsize": font_size * 0.9,
        "svg.fonttype": "none",
        "svg.hashsalt": "biasvar",  # without it, element ids are random
    }
    return mpl.rc_context(rc_params)
