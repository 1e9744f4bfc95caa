// The figures and words of the page.

import { byId, fill, number, sentence, setText, showRows, timeOfDay } from "./dom.js";

const percent = (share) => `${Math.min(Math.max(Math.round(100 * share), 1), 99)}%`;
const least = ({ count, high }) => (high === null ? "≥ " : "") + number(count);
const range = ({ low, high }) => (high === null ? "" : ` (${number(low)} to ${number(high)})`);

export function showHeader(state, isEditing, onPick) {
  setText(byId("title"), ["Crowd console", state.vehicles.length < 2 && state.vehicle].filter(Boolean).join(" · "));
  setText(byId("clock"), state.lost ? "--:--:--" : timeOfDay(state.time));
  const vehicles = state.vehicles.length > 1 ? [...state.vehicles] : [];
  vehicles.sort((first, second) => first.name.localeCompare(second.name));
  showRows(byId("vehicles"), "vehicle-row", vehicles, (each) => each.name, (row, each) => {
    const level = each.fault && !["watch", "warning", "danger"].includes(each.level) ? "unknown" : each.level;
    const people = each.count === null ? "" : number(each.count);
    fill(row, { ".name": each.name || "/", ".people": people, ".badge": level ?? "" });
    row.dataset.level = level ?? "";
    row.setAttribute("aria-pressed", each.name === state.vehicle);
    Object.assign(row, { disabled: isEditing, onclick: () => onPick(each.name) });
  });
  const isCut = state.lost || state.health.link;
  const checks = [
    ["Camera", isCut ? "unknown" : state.fault && "blind"],
    ["Pose", state.ground ? state.health.scale && "doubtful" : isCut || state.fault ? "unknown" : "none"],
    ["Link", isCut && "lost"],
  ];
  showRows(byId("health"), "health-row", checks, ([name]) => name, (row, [name, fault]) => {
    fill(row, { ".name": name, ".word": fault === "unknown" ? "?" : fault ? `✖ ${fault}` : "✓ OK" });
    row.classList.toggle("bad", Boolean(fault));
  });
}

export function showProblems(state) {
  byId("stale").hidden = !state.fault;
  const what = state.count === null ? "NOT LIVE" : "POOR PICTURE";
  setText(byId("stale"), state.fault && `${what}: ${state.fault}.`);
  const others = state.lost ? [] : state.vehicles.filter((each) => each.fault && each.name !== state.vehicle);
  const problems = [
    ...state.delivery.problems.map(sentence),
    ...others.filter((each) => each.fault !== state.fault).map((each) => `${each.name || "/"}: ${each.fault}`),
    state.ground && sentence(state.health.scale),
  ];
  showRows(byId("problems"), "problem-row", [...new Set(problems.filter(Boolean))], (text) => text, setText);
}

export function showCount(state) {
  setText(byId("count"), state.count === null ? "?" : least(state));
  const interval = state.high === null ? "There may be many more" : `Likely ${number(state.low)} to ${number(state.high)}`;
  const unseen = state.seen < 0.995 ? `; ${percent(1 - state.seen)} not seen` : "";
  setText(byId("interval"), state.count === null ? "Unknown" : interval + unseen);
  const venue = state.venue.at(-1);
  const isKnown = venue && venue.count !== null;
  fill(byId("venue"), { b: isKnown ? least(venue) : "?", ".range": isKnown ? range(venue) : "" });
}

export function showZones(state, draft, onPick) {
  showRows(byId("zones"), "zone-row", state.zones, (zone) => zone.name, (row, zone) => {
    const level = zone.is_line && zone.seen > 0 ? "line" : zone.level;
    fill(row, { ".name": zone.name, ".badge": level, ".reason": state.fault ? "" : sentence(zone.reason) });
    fill(row, zone.is_line ? crossings(zone) : crowding(zone));
    row.dataset.level = level;
    row.setAttribute("aria-pressed", zone.name === draft?.name);
    Object.assign(row, { title: "Edit", onclick: () => onPick(zone.name) });
  });
  const saved = draft && state.plan.file ? `Saved in ${state.plan.file}` : "";
  setText(byId("zones-note"), state.zones.length ? saved : "No zones yet. Draw one to get its density and alerts.");
  for (const id of ["add-zone", "add-line"]) byId(id).disabled = Boolean(draft || state.lost);
}

function crossings(line) {
  const [inward, outward] = [line.crossings_in, line.crossings_out].map(number);
  return { ".people": inward, ".range": "in", ".density": outward, ".unit": "out" };
}

function crowding(zone) {
  const isKnown = zone.count !== null;
  return {
    ".people": isKnown ? least(zone) : "?",
    ".range": (zone.count === 1 ? "person" : "people") + (isKnown ? range(zone) : ""),
    ".density": zone.peak_density?.toFixed(1) ?? "?",
    ".unit": "per m² peak",
  };
}
