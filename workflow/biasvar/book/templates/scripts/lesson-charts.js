// The lesson's two SVG charts. The stylesheet colors them, and lesson.py computes every number.

const LESSON_Y_LIMIT = 2.4;
const LESSON_X_MARGIN = 6; // pixels, so that the first and the last point are not clipped

// Existing elements are updated rather than replaced, so that CSS transitions animate them.
function updateSvgChildren(group, tag, specs) {
  while (group.children.length > specs.length) group.lastChild.remove();
  specs.forEach(({ text = "", ...attributes }, index) => {
    const child = group.children[index] ?? group.appendChild(document.createElementNS(group.namespaceURI, tag));
    for (const [name, value] of Object.entries(attributes)) child.setAttribute(name, value);
    child.textContent = text;
  });
}

// Sets the viewBox to the size on screen, so that coordinates are pixels.
function prepareSvg(svg) {
  const { width, height } = svg.getBoundingClientRect();
  svg.setAttribute("viewBox", `0 0 ${width} ${height}`);
  const setLayer = (name, tag, specs) => updateSvgChildren(svg.querySelector(`.${name}`), tag, specs);
  return { width, height, setLayer };
}

// `average` is null while too few fits are drawn.
function drawLessonFits(svg, { truth, fits, newestIndex, average, sample: [xs, ys], probeIndex }) {
  const { width, height, setLayer } = prepareSvg(svg);
  const lastIndex = truth.length - 1;
  const scaleX = (x) => LESSON_X_MARGIN + x * (width - 2 * LESSON_X_MARGIN);
  const scaleY = (y) => (height / 2) * (1 - y / LESSON_Y_LIMIT);
  const toPoints = (curve) => curve.map((y, index) => `${scaleX(index / lastIndex).toFixed(1)} ${scaleY(y).toFixed(1)}`);
  const toPath = (curve) => ({ d: `M${toPoints(curve).join("L")}` });
  const pointRadius = xs.length > 50 ? 2.2 : 3.2;
  const probeX = scaleX(probeIndex / lastIndex);

  setLayer("axes", "path", [{ d: `M${scaleX(0)} 0V${height - 1}H${scaleX(1)}` }]);
  setLayer("labels", "text", [{ x: scaleX(0) + 5, y: 11, text: "y" }, { x: scaleX(1) - 8, y: height - 6, text: "x" }]);
  setLayer("earlier", "path", fits.map(toPath));
  setLayer("truth", "path", [toPath(truth)]);
  setLayer("newest", "path", [toPath(fits[newestIndex])]);
  setLayer("sample", "circle", xs.map((x, index) => ({ cx: scaleX(x), cy: scaleY(ys[index]), r: pointRadius })));
  setLayer("gap", "path", average ? [{ d: `M${[...toPoints(average), ...toPoints(truth).reverse()].join("L")}Z` }] : []);
  setLayer("average", "path", average ? [toPath(average)] : []);
  setLayer("probe", "path", average ? [{ d: `M${probeX} 0V${height}` }] : []);
  setLayer("predictions", "circle", average ? fits.map((fit) => ({ cx: probeX, cy: scaleY(fit[probeIndex]), r: 3 })) : []);
}

function drawLessonErrors(svg, { candidates, maxError, bestIndex }, selectedIndex) {
  const { width, height, setLayer } = prepareSvg(svg);
  const bandWidth = width / candidates.length;
  const bottom = height - 18;
  const top = 15;
  const scaleX = (index) => (index + 0.5) * bandWidth;
  const scaleY = (error) => bottom - (bottom - top) * Math.min(error / maxError, 1);

  function getFlag(error, index) {
    if (index === bestIndex) return "best";
    return error > maxError ? "▲" : "";
  }

  let lower = candidates.map(() => 0);
  for (const term of ["noise", "bias2", "variance"]) {
    const upper = candidates.map(({ terms }, index) => lower[index] + terms[term]);
    setLayer(term, "rect", candidates.map((_, index) => ({
      x: scaleX(index) - 0.32 * bandWidth,
      y: scaleY(upper[index]),
      width: 0.64 * bandWidth,
      height: scaleY(lower[index]) - scaleY(upper[index]),
      opacity: index === selectedIndex ? 1 : 0.55,
    })));
    lower = upper;
  }
  setLayer("selected", "rect", [{ x: selectedIndex * bandWidth, width: bandWidth, y: 0, height, rx: 4 }]);
  setLayer("training", "circle", candidates.map(({ terms }, index) => ({ cx: scaleX(index), cy: scaleY(terms.train_error), r: 3.5 })));
  setLayer("ticks", "text", candidates.map(({ value }, index) => ({ x: scaleX(index), y: height - 4, text: value })));
  setLayer("flags", "text", candidates.map(({ terms: { error } }, index) => ({
    x: scaleX(index), y: scaleY(error) - 4, text: getFlag(error, index),
  })));
}
