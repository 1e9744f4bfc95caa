// Draws zones and the draft on a surface, which is the picture or the map.
//
// A surface has `canvas`, `shows(shape)`, `toScreen(point, shape)` and `fromScreen(point, shape)`.

const COLOURS = {
  unknown: ["#e2e6ea", "#10202e"],
  unresolved: ["#e2e6ea", "#10202e"],
  normal: ["#7dbcff", "#10202e"],
  watch: ["#ffe14d", "#10202e"],
  warning: ["#ff8f1f", "#000"],
  danger: ["#d4002a", "#fff"],
  line: ["#fff", "#10202e"],
};
const SIGNS = { unknown: "? ", unresolved: "? ", normal: "✓ ", watch: "● ", warning: "▲ ", danger: "✖ " };
const INK = "#10202e";
const STEPS_ROUND_A_RING = 96;

export const between = (from, to, share) => from.map((value, axis) => value + share * (to[axis] - value));

// Pairs of points.
export function sidesOf(ring, isLine) {
  return ring.slice(0, isLine || ring.length < 3 ? -1 : undefined).map((from, place) => [from, ring[(place + 1) % ring.length]]);
}

// A lens bends straight sides, so each is drawn in steps.
function onScreen(surface, shape, ring) {
  const steps = Array.from({ length: Math.ceil(STEPS_ROUND_A_RING / (ring.length + 1)) }, (_, step) => step);
  const sides = sidesOf(ring, shape.line);
  const points = sides.flatMap(([from, to]) => steps.map((step) => between(from, to, step / steps.length)));
  return [...points, ...sides.slice(-1).map(([, to]) => to)].map((point) => surface.toScreen(point, shape));
}

function pathOf(surface, shape) {
  const path = new Path2D();
  for (const ring of shape.parts.flat()) {
    onScreen(surface, shape, ring).forEach((point, place) => (place ? path.lineTo(...point) : path.moveTo(...point)));
  }
  return path;
}

export function isOn(surface, shape, point) {
  if (!surface.shows(shape)) return false;
  const [context, path] = [surface.canvas.getContext("2d"), pathOf(surface, shape)];
  context.save();
  context.resetTransform();
  context.lineWidth = 24;
  const isHit = context.isPointInStroke(path, ...point) || (!shape.line && context.isPointInPath(path, ...point, "evenodd"));
  context.restore();
  return isHit;
}

export function drawZones(context, surface, state, editor) {
  const levels = new Map(state.zones.map((zone) => [zone.name, zone.level]));
  const labels = [];
  for (const shape of state.plan.zones.filter((each) => surface.shows(each) && !editor.replaces(each))) {
    const level = shape.line ? "line" : (levels.get(shape.name) ?? "unknown");
    drawShape(context, surface, shape, COLOURS[level][0], level.startsWith("un"));
    labels.push([shape, (SIGNS[level] ?? "") + shape.name, COLOURS[level]]);
  }
  const taken = [];
  for (const label of labels) drawLabel(context, surface, ...label, taken);
  if (editor.draft && surface.shows(editor.draft)) drawDraft(context, surface, editor);
}

function drawShape(context, surface, shape, colour, isDashed) {
  const path = pathOf(surface, shape);
  context.save();
  Object.assign(context, { fillStyle: colour, globalAlpha: 0.16, lineJoin: "round", lineCap: "round" });
  if (!shape.line) context.fill(path, "evenodd");
  if (shape.line) path.addPath(arrowOf(surface, shape));
  Object.assign(context, { globalAlpha: 1, strokeStyle: INK, lineWidth: 5.5 }).stroke(path);
  context.setLineDash(isDashed ? [6, 8] : []);
  Object.assign(context, { strokeStyle: colour, lineWidth: 3 }).stroke(path);
  context.restore();
}

// It points "in": to the left, looking from the first point to the last.
function arrowOf(surface, shape) {
  const [path, sides] = [new Path2D(), sidesOf(shape.parts[0][0], true)];
  if (!sides.length) return path;
  const side = sides[Math.floor(sides.length / 2)];
  const [[x, y], ahead] = [0.5, 0.51].map((share) => surface.toScreen(between(...side, share), shape));
  const turn = new DOMMatrix().translate(x, y).rotateFromVector(ahead[0] - x, ahead[1] - y);
  path.addPath(new Path2D("M0 0V-22M-6 -15L0 -22L6 -15"), turn);
  return path;
}

function drawLabel(context, surface, shape, whole, [fill, ink], taken) {
  const { clientWidth: width, clientHeight: height } = surface.canvas;
  const inView = onScreen(surface, shape, shape.parts[0][0]).filter(([x, y]) => x > 0 && x < width && y > 0 && y < height);
  if (!inView.length) return;
  const [xs, ys] = [0, 1].map((axis) => inView.map((point) => point[axis]));
  context.font = `700 ${width < 500 ? 12 : 14}px system-ui, sans-serif`;
  const [letters, most] = [[...whole], width < 500 ? 14 : 26];
  const text = letters.length > most ? `${letters.slice(0, most - 1).join("")}…` : whole;
  const size = context.measureText(text).width + 12;
  const middle = shape.line ? xs[ys.indexOf(Math.max(...ys))] : (Math.min(...xs) + Math.max(...xs)) / 2;
  const x = Math.max(Math.min(middle - size / 2, width - size), 0);
  let y = Math.min(Math.max(shape.line ? Math.max(...ys) + 5 : Math.min(...ys) - 25, 0), height - 20);
  while (taken.some((box) => x < box.x + box.size && box.x < x + size && Math.abs(box.y - y) < 22)) y += 11;
  taken.push({ x, y, size });
  Object.assign(context, { fillStyle: fill, strokeStyle: INK, lineWidth: 1, textBaseline: "middle", textAlign: "left" });
  context.fillRect(x, y, size, 20);
  context.strokeRect(x, y, size, 20);
  context.fillStyle = ink;
  context.fillText(text, x + 6, y + 11);
}

function drawDraft(context, surface, editor) {
  drawShape(context, surface, editor.draft, "#50f0ff", false);
  for (const { point, isCorner } of editor.handles()) {
    context.beginPath();
    context.arc(...surface.toScreen(point, editor.draft), isCorner ? 9 : 5, 0, 2 * Math.PI);
    Object.assign(context, { fillStyle: point === editor.selected ? "#0a55b0" : "#fff", strokeStyle: INK, lineWidth: 2 });
    context.fill();
    context.stroke();
  }
}
