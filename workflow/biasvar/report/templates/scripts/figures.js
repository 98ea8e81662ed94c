// Downloading and enlarging figures. The page embeds each one once, as SVG.

const PNG_SCALE = 2.5;
const figureDialog = document.querySelector("dialog");
figureDialog.onclick = () => figureDialog.close();

function convertToPng(image) {
  const [width, height] = ["width", "height"].map((name) => PNG_SCALE * image.getAttribute(name));
  const canvas = createElement("canvas", { width, height });
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  return canvas.toDataURL("image/png");
}

forEachElement("figure", (figure) => {
  const image = figure.querySelector("img");
  const [pngLink, svgLink] = figure.querySelectorAll("a.js-only");
  svgLink.href = image.src;
  pngLink.onclick = pngLink.oncontextmenu = () => { pngLink.href = convertToPng(image); };
  figure.querySelector(".enlarge").onclick = () => {
    figureDialog.style = figure.getAttribute("style");
    figureDialog.ariaLabel = figure.querySelector("strong").textContent;
    figureDialog.querySelector("div").replaceChildren(image.cloneNode());
    figureDialog.showModal();
  };
});
