// Colours the mapper's density grid. Denser is darker, so the order holds without colour vision.

import { byId, setText, showRows } from "./dom.js";

const STEPS_PER_PERSON = 20;
const UNKNOWN = 255;
const [EMPTY, SPARSE, ...ALERTS] = [[255, 255, 255], [190, 220, 255], [255, 215, 50], [245, 120, 10], [140, 0, 26]];
export const UNSEEN = "#d3d9df";

// A canvas with a pixel for each cell, clear where the density is unknown.
export async function colouredDensity(png, levels) {
  const image = Object.assign(new Image(), { src: `data:image/png;base64,${png}` });
  await image.decode();
  const canvas = Object.assign(document.createElement("canvas"), { width: image.width, height: image.height });
  const context = canvas.getContext("2d", { willReadFrequently: true });
  context.drawImage(image, 0, 0);
  const cells = context.getImageData(0, 0, image.width, image.height);
  const palette = Array.from({ length: UNKNOWN }, (_, step) => [...colourOf(step / STEPS_PER_PERSON, levels), 255]);
  palette.push([0, 0, 0, 0]);
  for (let place = 0; place < cells.data.length; place += 4) cells.data.set(palette[cells.data[place]], place);
  context.putImageData(cells, 0, 0);
  return canvas;
}

function colourOf(density, levels) {
  const share = Math.min(density / (levels[0] / 4), 1);
  const passed = levels.filter((level) => density >= level).length;
  return passed ? ALERTS[passed - 1] : EMPTY.map((value, channel) => value + share * (SPARSE[channel] - value));
}

export function showLegend(levels) {
  const entries = [
    ["not seen", UNSEEN],
    [`< ${levels[0]}`, `rgb(${SPARSE})`],
    ...levels.map((level, place) => [`≥ ${level}${place === 2 ? " per m²" : ""}`, `rgb(${ALERTS[place]})`]),
  ];
  showRows(byId("legend"), "legend-row", entries, ([, colour]) => colour, (row, [text, colour]) => {
    row.firstChild.style.background = colour;
    setText(row.lastChild, text);
  });
}
