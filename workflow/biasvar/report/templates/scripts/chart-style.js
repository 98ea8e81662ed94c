// Styling shared by the explorer's charts. A chart is `{ traces, layout, legend, hint }`, with
// Plotly's traces and layout. Falsy entries of `traces` and `legend` are skipped.

const CLASS_COLORS = ["#56B4E9", "#E69F00", "#CC79A7", "#009E73", "#F0E442", "#0072B2", "#D55E00", "#767676"];

// Plotly cannot read CSS variables, so this resolves one for the current theme.
function getColor(variableName) {
  const element = document.body.appendChild(createElement("i", { style: `color: var(--${variableName})` }));
  const { color } = getComputedStyle(element);
  element.remove();
  return color;
}

const applyOpacity = (rgb, opacity) => rgb.replace("rgb(", "rgba(").replace(")", `, ${opacity})`);

// Plotly interprets tags and $…$ in any label, and %{…} in hover text.
const escapeLabel = (text) => String(text).replace(/[&<>%$]/g, (character) => `&#${character.charCodeAt(0)};`);

function truncateText(text, maxLength) {
  const characters = [...text];
  return characters.length > maxLength ? characters.slice(0, maxLength - 1).join("") + "…" : text;
}

const makeAxis = (title, overrides) => ({
  title: { text: escapeLabel(truncateText(title, 44)), standoff: 6 },
  automargin: true, fixedrange: true, zeroline: false, showline: true, linecolor: getColor("muted"),
  gridcolor: getColor("grid"), exponentformat: "power", minexponent: 5, separatethousands: true, ...overrides,
});

const applyTheme = (layout) => ({
  margin: { l: 48, r: 8, t: 8, b: 42 }, showlegend: false, dragmode: false,
  paper_bgcolor: getColor("background"), plot_bgcolor: getColor("background"),
  font: { family: "system-ui, sans-serif", size: 12, color: getColor("text") }, ...layout,
});

// The page shows the legend as HTML, so an exported image needs Plotly's own, and a title.
function makeExportFigure({ traces, layout, legend }, title) {
  const legendTraces = legend.filter(Boolean).map(({ label, color, symbol }) => ({
    x: [null], y: [null], name: escapeLabel(label), mode: symbol === "point" ? "markers" : "lines",
    marker: { color }, line: { color, dash: symbol === "point" ? "solid" : symbol },
  }));
  return {
    data: [...traces.filter(Boolean).map((trace) => ({ ...trace, showlegend: false })), ...legendTraces],
    layout: { ...applyTheme(layout), showlegend: true, title: { text: escapeLabel(title) }, margin: { t: 50, l: 60, b: 50 } },
  };
}
