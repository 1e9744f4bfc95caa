// Follows the server's state, and withdraws it by the page's own clock when no newer one comes.

const BEAT_MS = 250;
const LINK_TIMEOUT_MS = 2200;
const REQUEST_TIMEOUT_MS = 5000;
const RETRY_MS = 500;

// Gives the milliseconds since now. The steady clock stops while a tablet sleeps, and the other can be set back.
export function stopwatch() {
  const [steady, wall] = [performance.now(), Date.now()];
  return () => Math.max(performance.now() - steady, Date.now() - wall);
}

export async function post(path, fields) {
  const request = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(fields) };
  try {
    const reply = await fetch(path, { ...request, signal: AbortSignal.timeout(3 * REQUEST_TIMEOUT_MS) });
    return reply.ok ? {} : { status: reply.status, error: (await reply.json()).error };
  } catch {
    return { error: "The console did not answer. Try again when the connection is back" };
  }
}

export class Feed {
  vehicle = null;
  #state = null;
  #age = () => Infinity;
  #isLockedOut = false;
  #picture = null;
  #isLoading = false;

  async run(onChange) {
    for (;;) {
      // Age counts from the request, so an answer that was long on its way is old when it arrives.
      const [age, vehicle] = [stopwatch(), this.vehicle];
      try {
        const query = vehicle === null ? "" : `?vehicle=${encodeURIComponent(vehicle)}`;
        const reply = await fetch(`api/page${query}`, { signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS) });
        this.#isLockedOut = reply.status === 401;
        if (!reply.ok) throw new Error(reply.statusText);
        [this.#state, this.#age] = [await reply.json(), age];
        // A vehicle that is found later must not take the screen.
        if (this.#state.vehicles.length) this.vehicle ??= this.#state.vehicle;
        this.#load(this.#state, age, onChange);
      } catch {
        await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
      }
      // Apart from this loop, which must outlive a fault in the drawing.
      queueMicrotask(onChange);
    }
  }

  // Null until the first answer. `lost` says why the page is cut off, and nothing measured is then left in it.
  get state() {
    const [state, age] = [this.#state, this.#age()];
    if (state && age > Math.max(LINK_TIMEOUT_MS, 700 * state.timeout_s)) {
      const lost = this.#isLockedOut ? "open the link that the console printed" : "no connection to the console";
      return { ...withdrawn(state, lost, age), lost };
    }
    return state && age > BEAT_MS + 1000 * state.fresh_for_s ? withdrawn(state, "no new data", age) : state;
  }

  get picture() {
    const picture = this.#picture;
    if (!picture || picture.vehicle !== this.#state.vehicle) return null;
    return { ...picture, isLive: Boolean(this.#state.picture) && picture.age() < BEAT_MS + 1000 * picture.fresh_for_s };
  }

  // One picture at a time, beside the state: a thin link gets fewer pictures, and its figures on time.
  async #load({ picture, vehicle, time }, age, onChange) {
    if (!picture || this.#isLoading || picture.id === this.#picture?.id) return;
    this.#isLoading = true;
    try {
      const reply = await fetch(`api/picture/${picture.id}`, { signal: AbortSignal.timeout(2 * REQUEST_TIMEOUT_MS) });
      const image = await createImageBitmap(await reply.blob());
      this.#picture?.image.close();
      this.#picture = { ...picture, image, vehicle, time, age };
      onChange();
    } catch {
      // The picture on show grows old, and says so.
    } finally {
      this.#isLoading = false;
    }
  }
}

function withdrawn(state, fault, ageMs) {
  const unknown = { count: null, low: null, high: null, seen: 0 };
  return {
    ...state,
    ...unknown,
    fault,
    ground: null,
    venue: [],
    trend: state.trend.map(([age, ...figures]) => [age + ageMs / 1000, ...figures]),
    zones: state.zones.map((zone) => ({ ...zone, ...unknown, level: "unknown", peak_density: null, reason: fault })),
    vehicles: state.vehicles.map((vehicle) => ({ ...vehicle, count: null, level: "unknown", fault })),
  };
}
