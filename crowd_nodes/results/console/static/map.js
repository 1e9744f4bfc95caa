// The ground from above, as a surface for zones. It follows the view until the user moves it.

import { UNSEEN, colouredDensity, showLegend } from "./density.js";
import { byId, freshContext, sentence, setText } from "./dom.js";
import { drawZones } from "./shapes.js";

const INK = "#10202e";
const legendPx = () => byId("legend").offsetHeight;
const MARGIN_PX = 18;

export class MapSurface {
  canvas = byId("map");
  drawsInPixels = false;
  // The middle of the view, on the screen and on the ground.
  #centre = [0, 0];
  #middle = [0, 0];
  #pxPerM = 0;
  #follows = true;
  #vehicle = null;
  #density = null;
  #decoding = "";

  constructor(redraw) {
    this.redraw = redraw;
    byId("zoom-in").onclick = () => this.#zoom(1.6);
    byId("zoom-out").onclick = () => this.#zoom(1 / 1.6);
    byId("zoom-fit").onclick = () => this.#refit();
  }

  shows(shape) {
    return this.#pxPerM > 0 && !shape.in_pixels && shape.parts.length > 0;
  }

  toScreen([east, north]) {
    const [x, y] = this.#centre;
    return [x + (east - this.#middle[0]) * this.#pxPerM, y - (north - this.#middle[1]) * this.#pxPerM];
  }

  fromScreen([x, y]) {
    return [this.#middle[0] + (x - this.#centre[0]) / this.#pxPerM, this.#middle[1] - (y - this.#centre[1]) / this.#pxPerM];
  }

  pan([right, down]) {
    if (!this.#pxPerM) return;
    this.#follows = false;
    this.#middle = this.fromScreen([this.#centre[0] - right, this.#centre[1] - down]);
  }

  draw(state, editor) {
    const [context, width, height] = freshContext(this.canvas);
    const { ground, plan } = state;
    showLegend(plan.levels);
    this.#centre = [width / 2, (height - legendPx()) / 2];
    if (state.vehicle !== this.#vehicle) [this.#vehicle, this.#follows, this.#pxPerM, this.#density] = [state.vehicle, true, 0, null];
    if (!this.#pxPerM || (this.#follows && !editor.draft)) this.#fit(state, width, height - legendPx());
    setText(byId("map-note"), ground ? "" : state.fault ? "NOT LIVE" : `No map. ${sentence(state.health.pose)}`);
    context.fillStyle = UNSEEN;
    context.fillRect(0, 0, width, height);
    if (!ground) [this.#density, this.#decoding] = [null, ""];
    if (!this.#pxPerM) return;
    if (ground) this.#drawGround(context, ground, plan.levels);
    drawZones(context, this, state, editor);
    this.#drawScale(context, height - legendPx() - 10, plan.has_north);
  }

  #zoom(factor) {
    this.#follows = !this.#pxPerM;
    this.#pxPerM &&= Math.min(Math.max(this.#pxPerM * factor, 0.01), 200);
    this.redraw();
  }

  #refit() {
    [this.#follows, this.#pxPerM] = [true, 0];
    this.redraw();
  }

  // The map moves only when something leaves it, or when it has become much too wide.
  #fit({ ground, plan }, width, height) {
    const points = [...(ground ? [...ground.footprint, ground.camera.slice(0, 2)] : []), ...plan.zones.filter((zone) => !zone.in_pixels).flatMap((zone) => zone.parts.flat(2))];
    if (!points.length || (!ground && this.#pxPerM)) return;
    const [low, high] = [Math.min, Math.max].map((pick) => [0, 1].map((axis) => points.reduce((most, point) => pick(most, point[axis]), points[0][axis])));
    const pxPerM = Math.min(...[width, height].map((side, axis) => Math.max(side - 2 * MARGIN_PX, 20) / Math.max(high[axis] - low[axis], 5)));
    const isInside = [low, high].map((point) => this.toScreen(point)).every(([x, y]) => x > 0 && x < width && y > 0 && y < height);
    if (isInside && this.#pxPerM > 0.8 * pxPerM) return;
    [this.#pxPerM, this.#middle] = [pxPerM, low.map((value, axis) => (value + high[axis]) / 2)];
  }

  #drawGround(context, ground, levels) {
    const key = `${ground.corner} ${levels} ${ground.density}`;
    if (key !== this.#decoding) {
      this.#decoding = key;
      const show = (image) => {
        if (this.#decoding) this.#density = image && { ...ground, image };
        this.redraw();
      };
      colouredDensity(ground.density, levels).then(show, () => show(null));
    }
    if (this.#density) {
      context.save();
      context.translate(...this.toScreen(this.#density.corner));
      context.scale(this.#density.cell * this.#pxPerM, -this.#density.cell * this.#pxPerM);
      context.drawImage(this.#density.image, 0, 0);
      context.restore();
    }
    context.beginPath();
    for (const point of ground.footprint) context.lineTo(...this.toScreen(point));
    Object.assign(context, { strokeStyle: "#7f8f9d", fillStyle: INK, lineWidth: 1 }).stroke();
    // Larger dots would hide the density under a crowd.
    const size = Math.min(0.2 * this.#pxPerM * (ground.people.length < 150 ? 3 : 1), 4);
    for (const [x, y] of ground.people.map((point) => this.toScreen(point))) context.fillRect(x - size / 2, y - size / 2, size, size);
    context.beginPath();
    context.arc(...this.toScreen(ground.camera), 5, 0, 2 * Math.PI);
    Object.assign(context, { strokeStyle: "#0a55b0", lineWidth: 3 }).stroke();
  }

  #drawScale(context, y, hasNorth) {
    const power = 10 ** Math.floor(Math.log10(90 / this.#pxPerM));
    const metres = power * [5, 2, 1].find((step) => step * power * this.#pxPerM <= 90.01);
    Object.assign(context, { fillStyle: INK, font: "600 13px system-ui, sans-serif", textBaseline: "bottom", textAlign: "left" });
    context.fillRect(10, y, metres * this.#pxPerM, 3);
    context.fillText(`${Number(metres.toPrecision(1))} m${hasNorth ? "   ↑ N" : ""}`, 10, y - 2);
  }
}
