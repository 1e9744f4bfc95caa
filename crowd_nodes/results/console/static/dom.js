// All text reaches the page through textContent, so a name is never read as markup.

export const byId = (id) => document.getElementById(id);

export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

export function fill(row, texts) {
  for (const [selector, text] of Object.entries(texts)) setText(row.querySelector(selector), text);
}

// Keeps each item's row from one update to the next: a row that is replaced under a finger loses the tap.
export function showRows(list, template, items, keyOf, update) {
  const rows = new Map([...list.children].map((row) => [row.key, row]));
  const keys = new Set(items.map(keyOf));
  for (const [key, row] of rows) if (!keys.has(key)) row.remove();
  items.forEach((item, place) => {
    const row = rows.get(keyOf(item)) ?? byId(template).content.firstElementChild.cloneNode(true);
    row.key = keyOf(item);
    update(row, item);
    if (list.children[place] !== row) list.insertBefore(row, list.children[place] ?? null);
  });
}

// A cleared context in CSS pixels, and its width and height.
export function freshContext(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  const ratio = Math.min(devicePixelRatio, 2);
  const [columns, rows] = [Math.round(width * ratio), Math.round(height * ratio)];
  if (canvas.width !== columns || canvas.height !== rows) Object.assign(canvas, { width: columns, height: rows });
  const context = canvas.getContext("2d");
  context.setTransform(ratio, 0, 0, ratio, 0, 0);
  context.clearRect(0, 0, width, height);
  return [context, width, height];
}

export const number = (value) => value.toLocaleString("en-US");

// The server's own clock time, as its alerts and its log give it.
export const timeOfDay = (iso) => iso.slice(11, 19);

export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);
