// The chart of the terms in each class, from the data of class_chart.py.

function makeClassTermsChart({ errorAxis, targetName }, { bars, hasOmittedClasses }, nTrain) {
  const terms = ["variance", "bias2_plus_noise"];
  const positions = bars.map((_, index) => index);
  const errors = bars.map((bar) => bar.variance.value + bar.bias2_plus_noise.value);
  const getStyle = (term) => ({ label: TERM_STYLES[term].label, color: getColor(TERM_STYLES[term].colorName), symbol: "point" });
  return {
    traces: terms.map((term) => ({
      type: "bar", orientation: "h", y: positions, x: bars.map((bar) => bar[term].value),
      marker: { color: getStyle(term).color }, customdata: bars.map((bar) => bar[term].text),
      hovertemplate: `${getStyle(term).label}: %{customdata}<extra></extra>`,
    })),
    layout: {
      barmode: "stack",
      xaxis: makeAxis(`${errorAxis.title}, trained on ${nTrain} rows`, {
        range: [0, 1.25 * Math.max(...errors) || 1], tickformat: errorAxis.tickFormat, nticks: 6,
      }),
      yaxis: makeAxis(targetName, {
        autorange: "reversed", showgrid: false, tickvals: positions,
        ticktext: bars.map(({ label }, index) => (index ? escapeLabel(truncateText(label, 16)) : `<b>${label}</b>`)),
      }),
      annotations: bars.map(({ text }, y) => ({ x: errors[y], y, text: escapeLabel(text), xanchor: "left", showarrow: false })),
    },
    legend: terms.map(getStyle),
    hint: "Each bar is the error on the rows of one observed class."
      + (hasOmittedClasses ? " Rarer classes count only in the bar of all rows." : ""),
  };
}
