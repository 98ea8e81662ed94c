// The chart of the error terms against the slider's positions, from the data of terms_chart.py.

const TERM_STYLES = {
  error: { label: "expected error", colorName: "text", dash: "solid" },
  bias2: { label: "bias²", colorName: "bias", dash: "solid" },
  bias2_plus_noise: { label: "bias² + noise", colorName: "bias", dash: "dash" },
  variance: { label: "variance", colorName: "variance", dash: "solid" },
  noise: { label: "noise", colorName: "noise", dash: "dot" },
  train_error: { label: "training error", colorName: "training", dash: "dash" },
};
const MEDIAN_LABEL = "median error (10–90%)";

// Returns an annotation at the top edge for each error above the axis range.
function annotateClippedErrors(frames, { type, range: [, top] }) {
  return frames.flatMap(({ terms, quantiles }, x) => {
    const { value } = quantiles ?? terms.error;
    const isClipped = (type === "log" ? Math.log10(value) : value) > top;
    return isClipped ? [{ x, y: 1, yref: "paper", yanchor: "top", text: "▲", showarrow: false }] : [];
  });
}

function describeTermsChart(terms, errorAxis, hasClippedErrors) {
  const sentences = [];
  if (Object.values(terms).some(({ above }) => above)) sentences.push(errorAxis.hint);
  if (hasClippedErrors) sentences.push("▲ marks an error above the top of the chart.");
  const negativeTerm = Object.keys(terms).find((term) => terms[term].value < 0);
  if (negativeTerm) {
    sentences.push(`The true ${TERM_STYLES[negativeTerm].label} cannot be negative. Its estimate is corrected for the `
      + "finite number of fits, so where it is nearly zero, sampling error can take it just below.");
  }
  return sentences.join(" ");
}

function makeTermsChart(model, { frames, scale, nTrain }, position) {
  const x = frames.map((_, index) => index);
  const textColor = getColor("text");
  const getMarkerSizes = (size) => x.map((index) => (index === position ? 9 : size));
  const { errorAxis } = model;
  const getLabel = (term) => (term === "error" && errorAxis.metricName) || TERM_STYLES[term].label;
  const makeErrorBars = (points, color) => ({
    type: "data", thickness: 1, width: 0, color,
    array: points.map((point) => point?.above ?? 0), arrayminus: points.map((point) => point?.below ?? 0),
  });
  const makeTrace = (name, points, style) => points.some(Boolean) && {
    x, name, y: points.map((point) => point?.value ?? null), text: points.map((point) => escapeLabel(point?.text ?? "")),
    hovertemplate: `${name}: %{text}<extra></extra>`, ...style,
  };
  const traces = Object.entries(TERM_STYLES).map(([term, { colorName, dash }]) => {
    const points = frames.map((frame) => frame.terms[term]);
    const color = getColor(colorName);
    return makeTrace(getLabel(term), points, {
      mode: "lines+markers", line: { color, dash, width: 2 }, marker: { size: getMarkerSizes(4), opacity: 1, line: { width: 0 } },
      error_y: makeErrorBars(points, applyOpacity(color, 0.55)),
    });
  });
  const medians = frames.map((frame) => frame.quantiles);
  traces.push(makeTrace(MEDIAN_LABEL, medians, {
    mode: "markers",
    marker: { symbol: "diamond", color: getColor("background"), size: getMarkerSizes(7), opacity: 1, line: { color: textColor, width: 1.2 } },
    error_y: makeErrorBars(medians, textColor),
  }));
  const { terms, quantiles } = frames[position];
  const annotations = annotateClippedErrors(frames, scale);
  // The answer has an error in the same metric, at another training size.
  const addSize = (text, size) => (errorAxis.metricName && size ? `${text}, trained on ${size} rows` : text);
  return {
    traces,
    layout: {
      xaxis: makeAxis(model.axisLabel, {
        range: [-0.5, frames.length - 0.5], showgrid: false, tick0: 0, dtick: Math.ceil(frames.length / 8),
        labelalias: { ...frames.map((frame) => escapeLabel(truncateText(frame.tick, 12))) },
      }),
      yaxis: makeAxis(addSize(errorAxis.title, nTrain) + (scale.type === "log" ? " (log scale)" : ""), {
        type: scale.type, range: [...scale.range], nticks: 6, tickformat: errorAxis.tickFormat,
        dtick: scale.type === "log" ? Math.ceil((scale.range[1] - scale.range[0]) / 6) : null,
      }),
      hovermode: "x unified",
      annotations,
      shapes: [{ type: "line", x0: position, x1: position, yref: "paper", y0: 0, y1: 1,
        line: { color: getColor("grid"), width: 16 }, layer: "below" }],
    },
    legend: [
      quantiles && { label: MEDIAN_LABEL, color: textColor, symbol: "point", value: quantiles.text },
      ...Object.entries(terms).map(([term, { text }]) => {
        const { colorName, dash } = TERM_STYLES[term];
        const label = term === "error" ? addSize(getLabel(term), frames[position].nTrain) : getLabel(term);
        return { label, color: getColor(colorName), symbol: dash, value: text };
      }),
    ],
    hint: describeTermsChart(terms, errorAxis, annotations.length > 0),
  };
}
