// The lesson's controls. They select among the fits that lesson.py serialized.

const MIN_FITS_FOR_AVERAGE = 4;
const FIT_INTERVAL_MS = 110;

async function startLesson(stage) {
  const data = JSON.parse(await decompress(stage.querySelector("script")));
  const { family, flexibility, rows, noise, another, drawAll, clear } = stage.elements;
  const [fitsChart, errorsChart] = stage.querySelectorAll("svg");
  const lastPointIndex = data.truth.length - 1;
  const sampleCount = Object.values(data.samples)[0].length;
  let drawCount = 1;
  let probeIndex = Math.round(0.6 * lastPointIndex);
  let parameterValue;
  let drawTimer;

  const decodeCurve = (deltas) => deltaDecode(deltas, data.scale);
  const getDataKey = () => `${data.trainingSizes[rows.value]} ${data.noiseLevels[noise.value]}`;
  const getSweep = () => data.sweeps[`${family.value} ${getDataKey()}`];

  function setText(selector, text) {
    stage.querySelector(selector).textContent = text;
  }

  function labelSlider(slider, text) {
    slider.nextElementSibling.textContent = text;
    slider.ariaValueText = text;
  }

  function describeProbe({ bias2, variance }, fitCount) {
    const x = (probeIndex / lastPointIndex).toFixed(2);
    return `${fitCount} fits. At x = ${x}: bias² ${bias2[probeIndex].toFixed(3)}, variance ${variance[probeIndex].toFixed(3)}.`;
  }

  function render() {
    const candidate = getSweep().candidates[flexibility.value];
    const newestIndex = (drawCount - 1) % sampleCount;
    const fits = candidate.fits.slice(0, drawCount).map(decodeCurve);
    const average = drawCount >= MIN_FITS_FOR_AVERAGE ? decodeCurve(candidate.average) : null;
    const sample = data.samples[getDataKey()][newestIndex];
    drawLessonFits(fitsChart, { truth: decodeCurve(data.truth), fits, newestIndex, average, sample, probeIndex });
    drawLessonErrors(errorsChart, getSweep(), flexibility.valueAsNumber);

    parameterValue = candidate.value;
    labelSlider(flexibility, candidate.label);
    labelSlider(rows, data.trainingSizes[rows.value]);
    labelSlider(noise, `σ = ${data.noiseLevels[noise.value]}`);
    for (const [term, value] of Object.entries(candidate.terms)) setText(`[data-term=${term}]`, value.toFixed(3));
    setText(".lesson-diagnosis", candidate.diagnosis);
    setText(".probe-readout", average
      ? describeProbe(candidate.pointwise, fits.length)
      : `Sample ${drawCount}. Draw ${MIN_FITS_FOR_AVERAGE} to see the average fit.`);
  }

  // Adds one fit now, and the others at intervals.
  function drawUpTo(count) {
    clearTimeout(drawTimer);
    if (drawCount < count) drawCount += 1;
    render();
    if (drawCount < count) drawTimer = setTimeout(drawUpTo, FIT_INTERVAL_MS, count);
  }

  function restartDrawing(count = 1) {
    drawCount = 0;
    drawUpTo(count);
  }

  function selectCandidate(index) {
    flexibility.max = getSweep().candidates.length - 1;
    flexibility.value = index;
    render();
  }

  function moveProbe(index) {
    probeIndex = Math.min(Math.max(Math.round(index), 0), lastPointIndex);
    render();
  }

  function getRelativeX(svg, { clientX }) {
    const { left, width } = svg.getBoundingClientRect();
    return (clientX - left) / width;
  }

  // A sweep's values depend on the training size, so keep the nearest value rather than the index.
  rows.oninput = () => {
    const distances = getSweep().candidates.map(({ value }) => Math.abs(value - parameterValue));
    selectCandidate(distances.indexOf(Math.min(...distances)));
  };
  family.onchange = () => selectCandidate(getSweep().bestIndex);
  flexibility.oninput = noise.oninput = render;
  another.onclick = () => drawUpTo(drawCount + 1);
  drawAll.onclick = () => (drawCount < sampleCount ? drawUpTo(sampleCount) : restartDrawing(sampleCount));
  clear.onclick = () => restartDrawing();

  fitsChart.onpointermove = fitsChart.onpointerdown = (event) => moveProbe(getRelativeX(fitsChart, event) * lastPointIndex);
  fitsChart.onkeydown = ({ key }) => moveProbe(probeIndex + ({ ArrowLeft: -2, ArrowRight: 2 }[key] ?? 0));
  errorsChart.onpointermove = errorsChart.onpointerdown = (event) => {
    if (event.buttons) selectCandidate(Math.floor(getRelativeX(errorsChart, event) * getSweep().candidates.length));
  };

  forEachElement("#lesson [data-preset]", (button) => {
    button.onclick = () => {
      const preset = JSON.parse(button.dataset.preset);
      family.value = preset.family;
      rows.value = data.trainingSizes.indexOf(preset.rows);
      noise.value = data.noiseLevels.indexOf(preset.noise);
      selectCandidate(preset.paramIndex);
      if (preset.drawAll) drawUpTo(sampleCount);
      else restartDrawing();
      // In the one-column layout this moves the charts next to the button. In the two-column
      // layout the grid fixes their position.
      button.closest(".step").after(stage);
      stage.scrollIntoView({ block: "nearest" });
    };
  });

  selectCandidate(flexibility.value);
  new ResizeObserver(render).observe(fitsChart);
  stage.classList.add("ready");
}

forEachElement(".stage", startLesson);
