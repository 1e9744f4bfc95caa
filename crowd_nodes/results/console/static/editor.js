// The draft of a zone or a line, and the bar that saves it. The draft lies on the ground, so the camera may move.

import { byId, setText } from "./dom.js";
import { post } from "./feed.js";
import { between, sidesOf } from "./shapes.js";

const [form, nameField, message] = ["editor", "editor-name", "editor-message"].map(byId);

export class Editor {
  draft = null;
  selected = null;
  #state = null;
  #error = "";
  #isSaving = false;

  constructor(redraw) {
    const actions = {
      "add-zone": () => this.#open({ line: false, parts: [[[]]] }),
      "add-line": () => this.#open({ line: true, parts: [[[]]] }),
      "editor-cancel": () => this.#close(),
      "editor-remove": () => this.#removePoint(),
      "editor-flip": () => this.change(() => this.draft.parts[0][0].reverse()),
      "editor-delete": () => confirm(`Delete ${this.draft.name}?`) && this.#send({ delete: true }),
    };
    for (const [id, action] of Object.entries(actions)) byId(id).onclick = () => Promise.resolve(action()).then(redraw);
    form.onsubmit = (event) => {
      event.preventDefault();
      this.#save().then(redraw);
    };
  }

  get isNew() {
    return Boolean(this.draft) && !this.draft.name;
  }

  edit(name) {
    const shape = this.#state.plan.zones.find((zone) => zone.name === name);
    // One tap must not throw away unsaved work.
    const isUntouched = !this.draft || (!this.draft.isChanged && nameField.value === this.draft.name);
    if (shape && isUntouched) this.#open(structuredClone(shape));
  }

  // Whether the draft is drawn in place of this saved shape. Another viewer's version is drawn beside it.
  replaces(shape) {
    return shape.revision === this.draft?.revision && !this.draft.hasConflicted;
  }

  // Corners, and the middles of the sides, from which new corners are pulled.
  handles() {
    return this.draft.parts.flat().flatMap((ring) => [
      ...ring.map((point) => ({ point, isCorner: true })),
      ...(this.isNew ? [] : sidesOf(ring, this.draft.line)).map((side, place) => ({ point: between(...side, 0.5), ring, place })),
    ]);
  }

  change(action) {
    action();
    [this.draft.isChanged, this.#error] = [true, ""];
  }

  refuse(error) {
    this.#error = error;
  }

  show(state) {
    const { draft } = this;
    this.#state = state;
    // A notice that comes or goes must not move the picture under a finger, so it lies over the page meanwhile.
    if (form.hidden === Boolean(draft)) byId("notices").style.height = draft ? `${byId("notices").offsetHeight}px` : "";
    form.hidden = !draft;
    document.body.classList.toggle("editing", Boolean(draft));
    if (!draft) return;
    setText(message, this.#isSaving ? "Saving…" : this.#error || this.#hint());
    message.classList.toggle("error", Boolean(this.#error) && !this.#isSaving);
    byId("editor-save").disabled = byId("editor-delete").disabled = this.#isSaving;
    byId("editor-delete").hidden = this.isNew;
    byId("editor-flip").hidden = !draft.line;
    byId("editor-remove").disabled = !this.selected;
  }

  #hint() {
    const { line, in_pixels, parts } = this.draft;
    if (!parts.length) return "It has no place on the map yet. You can rename it or delete it.";
    const how = this.isNew
      ? `Tap ${line ? "both ends" : "each corner"} on the picture or the map.`
      : "Drag a point, or the whole shape.";
    const pixels = in_pixels && !line ? " It is fixed to the picture, so it has no density and raises no alert." : "";
    return how + (line ? " The arrow points in." : pixels);
  }

  #open(shape) {
    this.draft = { name: "", revision: "", in_pixels: false, vehicle: this.#state.vehicle, ...shape };
    [this.selected, this.#error, nameField.value] = [null, "", this.draft.name];
    if (this.isNew) byId("picture").scrollIntoView({ block: "center" });
  }

  #close() {
    this.draft = this.selected = null;
  }

  #removePoint() {
    const ring = this.draft.parts.flat().find((each) => each.includes(this.selected));
    this.change(() => ring.splice(ring.indexOf(this.selected), 1));
    this.selected = this.isNew ? ring.at(-1) : null;
  }

  #save() {
    const { line, in_pixels, parts, isChanged } = this.draft;
    return this.#send({ new_name: nameField.value, ...(isChanged || this.isNew ? { line, in_pixels, parts } : {}) });
  }

  async #send(fields) {
    const { draft } = this;
    this.#isSaving = true;
    this.show(this.#state);
    const { error, status } = await post("api/zones", { ...fields, vehicle: draft.vehicle, name: draft.name, revision: draft.revision });
    const next = status === 409 ? await this.#rebase(draft) : "";
    this.#isSaving = false;
    if (this.draft !== draft) {
      if (error) alert(`${error}.`);
    } else if (error) {
      this.#error = `${error}. ${next}`;
    } else {
      this.#close();
    }
  }

  // After a conflict the draft stays, and a second Save knowingly replaces the version that is now on show.
  async #rebase(draft) {
    await new Promise((resolve) => setTimeout(resolve, 600));
    const theirs = this.#state.plan.zones.find((zone) => zone.name === draft.name);
    Object.assign(draft, { name: theirs?.name ?? "", revision: theirs?.revision ?? "", hasConflicted: true });
    return `Nothing was saved. Save again to ${theirs ? "replace their version" : "add yours as a new one"}, or Cancel.`;
  }
}
