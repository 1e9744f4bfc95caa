// The alarm. A browser lets a page make sound only after a tap, so the page asks for one.

import { byId, setText } from "./dom.js";
import { stopwatch } from "./feed.js";

// By urgency: the tones in hertz, and the milliseconds until they repeat.
const ALARMS = {
  1: [[520, 390], 6000],
  2: [[780], 6000],
  3: [[880, 880], 3000],
  4: [[1180, 880, 1180, 880], 1500],
};
const TONE_S = 0.22;
// A page that is cut off cannot be told of an alert, so that is an alarm too.
const CUT_OFF_MS = 10000;

let audio = null;
let last = { urgency: 0, age: () => Infinity };
let cutOff = null;

export function prepareSound() {
  const start = () => (audio ??= new AudioContext()).resume();
  for (const event of ["click", "keydown"]) addEventListener(event, start, { capture: true });
  addEventListener("click", () => {
    if (cutOff?.age() > CUT_OFF_MS) cutOff.isSilenced = true;
    navigator.wakeLock?.request("screen").catch(() => {});
  });
  byId("sound").onclick = () => start().then(() => play([660]));
}

export function soundAlarm({ alerts, lost }) {
  const isOn = audio?.state === "running";
  setText(byId("sound"), isOn ? "Test sound" : "Turn sound on");
  byId("sound").classList.toggle("on", isOn);
  cutOff = lost ? (cutOff ?? { age: stopwatch() }) : null;
  const urgency = cutOff?.isSilenced ? 0 : (alerts[0]?.urgency ?? Number(cutOff?.age() > CUT_OFF_MS));
  if (isOn && urgency && (urgency > last.urgency || last.age() > ALARMS[urgency][1])) {
    play(ALARMS[urgency][0]);
    navigator.vibrate?.(300);
    last = { urgency, age: stopwatch() };
  }
  if (!urgency) last.urgency = 0;
}

function play(tones) {
  tones.forEach((frequency, place) => {
    const tone = new OscillatorNode(audio, { type: "square", frequency });
    tone.connect(new GainNode(audio, { gain: 0.3 })).connect(audio.destination);
    tone.start(audio.currentTime + place * TONE_S);
    tone.stop(audio.currentTime + (place + 0.8) * TONE_S);
  });
}
