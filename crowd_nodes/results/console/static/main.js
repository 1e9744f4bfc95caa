// Starts the page, and draws it anew for each change.

import { showAlerts } from "./alerts.js";
import { Editor } from "./editor.js";
import { Feed } from "./feed.js";
import { MapSurface } from "./map.js";
import { showCount, showHeader, showProblems, showZones } from "./panels.js";
import { PictureSurface } from "./picture.js";
import { followPointer } from "./pointer.js";
import { prepareSound, soundAlarm } from "./sound.js";
import { showTrend } from "./trend.js";

const WATCHDOG_MS = 200;

const feed = new Feed();
const editor = new Editor(update);
const [picture, map] = [new PictureSurface(), new MapSurface(update)];
let isFrameAsked = false;
let shown = "";

// Words and sound do not wait for a frame, as a hidden tab gets none.
function update() {
  const { state } = feed;
  if (!state) return;
  shown = freshness();
  showHeader(state, Boolean(editor.draft), (name) => (feed.vehicle = name));
  showProblems(state);
  showAlerts(state);
  soundAlarm(state);
  showCount(state);
  editor.show(state);
  showZones(state, editor.draft, (name) => {
    editor.edit(name);
    update();
  });
  if (!isFrameAsked) requestAnimationFrame(draw);
  isFrameAsked = true;
}

function draw() {
  const { state } = feed;
  isFrameAsked = false;
  picture.draw(state, feed.picture, editor);
  map.draw(state, editor);
  showTrend(state);
}

const freshness = () => `${feed.state?.fault} ${feed.picture?.isLive}`;

// The token is in a cookie by now, and should not stay on the screen or in the history.
history.replaceState(null, "", location.pathname);
prepareSound();
for (const surface of [picture, map]) followPointer(surface, editor, () => feed.state?.plan.zones ?? [], update);
addEventListener("resize", update);
document.addEventListener("visibilitychange", update);
setInterval(() => freshness() !== shown && update(), WATCHDOG_MS);
feed.run(update);
