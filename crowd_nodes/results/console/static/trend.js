// The count over the last minutes, with its interval as a band. Time with no trusted count is a gap.

import { byId, freshContext, number, setText } from "./dom.js";

const GAP_S = 5;
const SPANS_S = [60, 120, 300, 600];

export function showTrend({ trend, fault }) {
  const [context, width, height] = freshContext(byId("trend"));
  const samples = trend.map(([age, count, low, high]) => ({ age, count, low, high: high ?? count }));
  const span = SPANS_S.find((each) => each >= (samples[0]?.age ?? 0)) ?? SPANS_S.at(-1);
  const top = 1.05 * Math.max(5, ...samples.map((each) => each.high));
  const at = (age, people) => [(width - 2) * (1 - age / span), (height - 2) * (1 - people / top)];
  const trace = (points) => {
    context.beginPath();
    for (const point of points) context.lineTo(...point);
  };
  context.fillStyle = "#c5cdd5";
  context.fillRect(0, height - 1, width, 1);
  const [band, line] = fault ? ["#e2e6ea", "#7f8f9d"] : ["#d5e9ff", "#0a55b0"];
  Object.assign(context, { fillStyle: band, strokeStyle: line, lineWidth: 2.5, lineJoin: "round" });
  for (const run of unbroken(samples)) {
    trace([...run.map((each) => at(each.age, each.high)), ...run.map((each) => at(each.age, each.low)).reverse()]);
    context.fill();
    trace(run.map((each) => at(each.age, each.count)));
    context.stroke();
  }
  Object.assign(context, { fillStyle: "#44525f", font: "12px system-ui, sans-serif" }).fillText(`${span / 60} min ago`, 0, 11);
  setText(byId("trend-words"), (!fault && direction(samples)) || "\u00a0");
}

function unbroken(samples) {
  const runs = [];
  samples.forEach((sample, place) => {
    if (!place || samples[place - 1].age - sample.age > GAP_S) runs.push([]);
    runs.at(-1).push(sample);
  });
  return runs;
}

// The last ten seconds against the earliest ten of the last minute.
function direction(samples) {
  const minute = samples.filter((each) => each.age <= 60);
  if (minute.length < 10) return "";
  const median = (five) => five.map((each) => each.count).sort((first, second) => first - second)[2];
  const [before, now] = [median(minute.slice(0, 5)), median(minute.slice(-5))];
  if (Math.abs(now - before) <= Math.max(2, 0.05 * before)) return "→ Steady";
  return `${now > before ? "↗ +" : "↘ −"}${number(Math.abs(now - before))} in a minute`;
}
