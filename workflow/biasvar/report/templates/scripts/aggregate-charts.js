// The chart of fits that reveals no row of a table. Its arguments are the layout and the predictions
// that aggregate_charts.py serializes.

function makeBinnedMeanChart({ x, observed, featureName, target, range }, { average, deviation, isScaled }) {
  const makeHoverTemplate = (name) => `${name}: %{y:,.4~r}<extra></extra>`;
  return {
    traces: [
      { x, y: average, mode: "markers", hoverinfo: "skip", marker: { opacity: 0 },
        error_y: { type: "data", array: deviation, color: applyOpacity(getColor("variance"), 0.55), thickness: 9, width: 0 } },
      { x, y: average, mode: "lines+markers", line: { color: getColor("bias"), width: 2.5 },
        hovertemplate: makeHoverTemplate("average fit") },
      { x, y: observed, mode: "markers", marker: { color: getColor("text"), size: 8, symbol: "diamond" },
        hovertemplate: makeHoverTemplate("observed") },
    ],
    layout: {
      xaxis: makeAxis(featureName ?? "rows, binned by prediction", { showgrid: false, dtick: featureName ? null : 1 }),
      yaxis: makeAxis(target, { range, minexponent: 8 }),
      hovermode: "x",
    },
    legend: [
      { label: "observed mean", color: getColor("text"), symbol: "point" },
      { label: "average fit", color: getColor("bias") },
      { label: "standard deviation of the fits", color: getColor("variance") },
    ],
    hint: `${isScaled ? "The bars are scaled to match the variance term." : "Long bars are variance."} `
      + "A line that stays on one side of the observed means shows bias.",
  };
}
