// Shared helpers. The page concatenates all scripts into one module, with this file first.

const forEachElement = (selector, callback) => document.querySelectorAll(selector).forEach(callback);

function createElement(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

// The inverse of `compress_to_base64` in embedding.py. Returns a promise of the text.
function decompress(scriptElement) {
  const bytes = Uint8Array.from(atob(scriptElement.textContent), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).text();
}

// The inverse of `delta_encode` in embedding.py.
function deltaDecode(deltas, [origin, step]) {
  let stepCount = 0;
  return deltas.map((delta) => {
    stepCount += delta;
    return origin + step * stepCount;
  });
}

const downloadFile = (url, fileName) => createElement("a", { href: url, download: fileName }).click();
