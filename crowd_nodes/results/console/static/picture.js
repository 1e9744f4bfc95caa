// The camera's picture, as a surface for zones.

import { byId, freshContext, setText, timeOfDay } from "./dom.js";
import { toGround, toPixel } from "./projection.js";
import { drawZones } from "./shapes.js";

export class PictureSurface {
  canvas = byId("picture");
  #picture = null;
  #corner = [0, 0];
  #scale = 1;

  // With no pose, a new shape is kept in pixels.
  get drawsInPixels() {
    return !this.#picture?.projection;
  }

  shows(shape) {
    return Boolean(this.#picture?.isLive && this.#picture.size && shape.parts.length) && (shape.in_pixels || !this.drawsInPixels);
  }

  toScreen(point, shape) {
    const pixel = shape.in_pixels ? point : toPixel(this.#picture.projection, point);
    return pixel.map((value, axis) => this.#corner[axis] + this.#scale * (value + 0.5));
  }

  fromScreen(point, shape) {
    const { size, projection } = this.#picture;
    const pixel = point.map((value, axis) => Math.min(Math.max((value - this.#corner[axis]) / this.#scale, 0), size[axis]) - 0.5);
    return shape.in_pixels ? pixel : toGround(projection, pixel);
  }

  draw(state, picture, editor) {
    const [context, width, height] = freshContext(this.canvas);
    const isLive = Boolean(picture?.isLive && !state.lost);
    this.#picture = picture && { ...picture, isLive };
    const old = picture ? `NOT LIVE. This picture is from ${timeOfDay(picture.time)}` : "No picture yet";
    setText(byId("picture-note"), isLive ? "● LIVE" : old);
    byId("picture-note").classList.toggle("old", !isLive);
    if (!picture) return;
    const size = picture.size ?? [picture.image.width, picture.image.height];
    this.canvas.parentElement.style.setProperty("--shape", `${size[0]} / ${size[1]}`);
    this.#scale = Math.min(width / size[0], height / size[1]);
    const shown = size.map((side) => side * this.#scale);
    this.#corner = [(width - shown[0]) / 2, (height - shown[1]) / 2];
    context.save();
    context.beginPath();
    context.rect(...this.#corner, ...shown);
    context.clip();
    context.globalAlpha = isLive ? 1 : 0.25;
    context.drawImage(picture.image, ...this.#corner, ...shown);
    drawZones(context, this, state, editor);
    context.restore();
  }
}
