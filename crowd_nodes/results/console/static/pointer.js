// Mouse, pen and touch on a surface: picking a zone, placing and dragging points, and moving the map.

import { isOn } from "./shapes.js";

const TAP_PX = 8;
const distance = (first, second) => Math.hypot(first[0] - second[0], first[1] - second[1]);

export function followPointer(surface, editor, savedShapes, redraw) {
  const { canvas } = surface;
  let gesture = null;
  const placeOf = (event) => {
    const box = canvas.getBoundingClientRect();
    return [event.clientX - box.left, event.clientY - box.top];
  };

  canvas.addEventListener("pointerdown", (event) => {
    if (!event.isPrimary || event.button) return;
    canvas.setPointerCapture(event.pointerId);
    const start = placeOf(event);
    gesture = { start, last: start, ...grab(surface, editor, start, event.pointerType === "mouse" ? 12 : 24) };
    redraw();
  });
  canvas.addEventListener("pointermove", (event) => {
    if (!gesture || !event.isPrimary) return;
    const place = placeOf(event);
    gesture.isDrag ||= distance(place, gesture.start) > TAP_PX;
    if (!gesture.isDrag) return;
    gesture.drag?.(gesture.last, place);
    gesture.last = place;
    redraw();
  });
  canvas.addEventListener("pointerup", (event) => {
    if (!event.isPrimary) return;
    if (gesture && !gesture.isDrag && !gesture.isHandle) tap(surface, editor, savedShapes(), gesture.start);
    gesture = null;
    redraw();
  });
  canvas.addEventListener("pointercancel", () => (gesture = null));
}

// What a drag from this place would move.
function grab(surface, editor, place, reachPx) {
  const { draft } = editor;
  const shift = (points, from, to) => {
    if (editor.draft !== draft || !surface.shows(draft)) return;
    const [before, after] = [from, to].map((each) => surface.fromScreen(each, draft));
    if (!before || !after) return;
    const move = (point, axis) => (point[axis] = points.length > 1 ? point[axis] + after[axis] - before[axis] : after[axis]);
    editor.change(() => points.forEach((point) => [0, 1].forEach((axis) => move(point, axis))));
  };
  if (draft && surface.shows(draft)) {
    const gap = (handle) => distance(surface.toScreen(handle.point, draft), place) * (handle.isCorner ? 1 : 1.5);
    const [handle] = editor.handles().filter((each) => gap(each) < reachPx).sort((first, second) => gap(first) - gap(second));
    if (handle) {
      if (handle.isCorner) editor.selected = handle.point;
      const drag = (from, to) => {
        if (handle.ring && !handle.ring.includes(handle.point)) handle.ring.splice(handle.place + 1, 0, handle.point);
        editor.selected = handle.point;
        shift([handle.point], from, to);
      };
      return { drag, isHandle: true };
    }
    if (isOn(surface, draft, place)) return { drag: (from, to) => shift(draft.parts.flat(2), from, to) };
  }
  return { drag: (from, to) => surface.pan?.([to[0] - from[0], to[1] - from[1]]) };
}

function tap(surface, editor, shapes, place) {
  const { draft } = editor;
  if (!editor.isNew) {
    const picked = shapes.filter((shape) => isOn(surface, shape, place));
    if (picked.length) editor.edit((picked.find((shape) => shape.line) ?? picked.at(-1)).name);
    return;
  }
  const [[ring]] = draft.parts;
  if (!ring.length) draft.in_pixels = surface.drawsInPixels;
  if (!surface.shows(draft)) return editor.refuse("It cannot be drawn here now. That takes a live picture or a map.");
  const point = surface.fromScreen(place, draft);
  if (!point) return editor.refuse("That point is in the sky, or too near the horizon. Tap on the ground.");
  editor.change(() => ring.push(point));
  editor.selected = point;
}
