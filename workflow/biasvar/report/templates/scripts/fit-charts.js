// Charts of individual fits. Their arguments are the layout, the background and the predictions
// that fit_charts.py serializes.

const getClassColor = (index) => CLASS_COLORS[index] ?? `hsl(${(index * 137) % 360}, 55%, 62%)`;
const makeClassLegend = (labels) => labels.map((label, index) => ({ label, color: getClassColor(index), symbol: "point" }));
const makeClassColorScale = (classes) => ({
  zmin: -0.5, zmax: classes.length - 0.5, showscale: false,
  colorscale: classes.flatMap((_, index) => [index, index + 1].map((edge) => [edge / classes.length, getClassColor(index)])),
});

function makeCurveChart(spec, { axes: [x], training }, { fits, average, truth }) {
  const makeLine = (y, name, line, overrides) => ({
    x, y, name, mode: "lines", line, hovertemplate: `${name}: %{y:.3~g}<extra></extra>`, ...overrides,
  });
  const lastClass = spec.classes.length - 1;
  const targets = lastClass < 0 ? training.y : training.y.map((label) => Number(label === lastClass));
  const noHover = { hoverinfo: "skip", hovertemplate: null };
  return {
    traces: [
      { x: training.features[0], y: targets, mode: "markers", marker: { color: getColor("noise"), size: 5, opacity: 0.6 }, ...noHover },
      ...fits.map((fit) => makeLine(fit, "fit", { color: getColor("variance"), width: 1 }, { opacity: 0.4, ...noHover })),
      truth && makeLine(truth, "truth", { color: getColor("text"), width: 2 }),
      makeLine(average, "average", { color: getColor("bias"), width: 3, dash: "6px,2px" }),
    ],
    layout: {
      xaxis: makeAxis(spec.featureNames[0], { range: [x[0], x.at(-1)], showgrid: false, hoverformat: ".3~g" }),
      yaxis: makeAxis(spec.target, { range: spec.range, minexponent: 8 }),
      hovermode: "x",
    },
    legend: [
      { label: "individual fits", color: getColor("variance") },
      { label: "their average", color: getColor("bias"), symbol: "dash" },
      truth && { label: "truth", color: getColor("text") },
      { label: training.label, color: getColor("noise"), symbol: "point" },
    ],
  };
}

function makeRegionChart(spec, { axes: [x, y], training }, { fits, average, truth }) {
  const reshapeToGrid = (values) => y.map((_, row) => values.slice(row * x.length, (row + 1) * x.length));
  const isClassification = spec.classes.length > 0;
  const [low, high] = spec.range;
  const midpoint = (low + high) / 2;
  const levels = spec.showsClassIndices
    ? { start: 0.5, end: spec.classes.length - 1.5, size: 1 }
    : { start: midpoint, end: midpoint, size: 1 };
  const makeContour = (values, line, opacity = 1) => ({
    type: "contour", x, y, z: reshapeToGrid(values), autocontour: false, contours: { coloring: "none", ...levels },
    line, opacity, hoverinfo: "skip",
  });
  const colorscale = [[0, getClassColor(0)], [0.5, getColor("background")], [1, getClassColor(1)]];
  const heatmapStyle = spec.showsClassIndices
    ? { ...makeClassColorScale(spec.classes), hovertemplate: "%{text}<extra></extra>",
        text: reshapeToGrid(average.map((index) => escapeLabel(spec.classes[index]))) }
    : { zmin: low, zmax: high, showscale: false, colorscale, zsmooth: "best",
        hovertemplate: `average ${escapeLabel(spec.target)}: %{z:.3~g}<extra></extra>` };
  const markerColors = isClassification
    ? { color: training.y.map(getClassColor) }
    : { color: training.y, colorscale, cmin: low, cmax: high };
  const contourName = isClassification ? "boundaries" : `lines where ${spec.target} = ${Number(midpoint.toPrecision(3))}`;
  return {
    traces: [
      { type: "heatmap", x, y, z: reshapeToGrid(average), opacity: isClassification ? 0.4 : 0.8, ...heatmapStyle },
      ...fits.map((fit) => makeContour(fit, { color: getColor("variance"), width: 0.8 }, 0.35)),
      truth && makeContour(truth, { color: getColor("text"), width: 2 }),
      makeContour(average, { color: getColor("bias"), width: 2.5 }),
      { x: training.features[0], y: training.features[1], mode: "markers", hoverinfo: "skip",
        marker: { size: 6, line: { color: getColor("text"), width: 0.5 }, ...markerColors } },
    ],
    layout: {
      xaxis: makeAxis(spec.featureNames[0], { range: [x[0], x.at(-1)], showgrid: false }),
      yaxis: makeAxis(spec.featureNames[1], { range: [y[0], y.at(-1)], showgrid: false }),
    },
    legend: [
      { label: `the fits' ${contourName}`, color: getColor("variance") },
      { label: isClassification ? "their majority's" : "their average's", color: getColor("bias") },
      truth && { label: "the truth's", color: getColor("text") },
      ...makeClassLegend(isClassification ? spec.classes : ["low", "high"]),
    ],
  };
}

function makeScatterChart(spec, _, { fits, average, truth }) {
  const adjective = spec.isTruthKnown ? "true" : "observed";
  return {
    traces: [
      { x: fits.flatMap(() => truth), y: fits.flat(), mode: "markers", hoverinfo: "skip",
        marker: { color: getColor("variance"), size: 3.5, opacity: 0.35 } },
      { x: spec.range, y: spec.range, mode: "lines", line: { color: getColor("text"), width: 1.5 }, hoverinfo: "skip" },
      { x: truth, y: average, mode: "markers", marker: { color: getColor("bias"), size: 5 },
        hovertemplate: `${adjective} %{x:.3~g}, average fit %{y:.3~g}<extra></extra>` },
    ],
    layout: {
      xaxis: makeAxis(`${adjective} ${spec.target}`, { range: spec.range, showgrid: false, minexponent: 8 }),
      yaxis: makeAxis("predicted", { range: spec.range, minexponent: 8 }),
    },
    legend: [
      { label: "individual fits", color: getColor("variance"), symbol: "point" },
      { label: "their average", color: getColor("bias"), symbol: "point" },
      { label: "a perfect prediction", color: getColor("text") },
    ],
    hint: "Each test point has a column of dots. Their spread is variance, and the distance from their average "
      + `to the line is ${spec.isTruthKnown ? "bias" : "bias or noise"}.`,
  };
}

function makeVoteChart(spec, _, { fits, average, truth }) {
  const rows = [truth, average, ...fits];
  const rowNames = [spec.isTruthKnown ? "likeliest" : "observed", "majority", ...fits.map((_, index) => `fit ${index + 1}`)];
  return {
    traces: [{
      type: "heatmap", y: rowNames, z: rows, ygap: 2, ...makeClassColorScale(spec.classes),
      text: rows.map((row) => row.map((index) => escapeLabel(spec.classes[index]))),
      hovertemplate: "%{y}: %{text}<extra></extra>",
    }],
    layout: {
      xaxis: makeAxis("held-out rows, sorted by class", { showticklabels: false, ticks: "", showline: false, showgrid: false }),
      yaxis: makeAxis("", { autorange: "reversed", ticks: "", showline: false, showgrid: false, dtick: 1, tickfont: { size: 10 } }),
    },
    legend: makeClassLegend(spec.classes),
    hint: "Each column is a row of the data, with the class that each fit predicts for it.",
  };
}

const ROW_LEVEL_CHARTS = { curves: makeCurveChart, regions: makeRegionChart, scatter: makeScatterChart, votes: makeVoteChart };
