// Alerts that wait to be acknowledged, and the log of the latest.

import { byId, fill, setText, showRows, timeOfDay } from "./dom.js";
import { post } from "./feed.js";

const MOST_SHOWN = 2;

const levelOf = (alert) => (alert.urgency === 1 ? "blind" : alert.kind === "seen" && !alert.zone ? "normal" : alert.level);
// The server's next state removes the alert, so one whose acknowledgement was lost stays.
const acknowledge = (alerts) => post("api/acknowledge", { ids: alerts.map((alert) => alert.id) });

export function showAlerts({ alerts, history, delivery, fault, lost }) {
  showRows(byId("alerts"), "alert-row", alerts.slice(0, MOST_SHOWN), (alert) => alert.id, (row, alert) => {
    const { People: people, Density: density, Note: note } = alert.facts;
    const facts = [`At ${timeOfDay(alert.time)}`, people && `People: ${people}`, density, alert.urgency === 1 && note];
    const since = alert.since && `. Since then: ${alert.since}`;
    fill(row, { ".title": alert.title, ".facts": facts.filter(Boolean).join(" · ") + since });
    row.dataset.level = levelOf(alert);
    Object.assign(row.querySelector("button"), { disabled: Boolean(lost), onclick: () => acknowledge([alert]) });
  });
  const all = byId("acknowledge-all");
  Object.assign(all, { hidden: alerts.length <= MOST_SHOWN, disabled: Boolean(lost), onclick: () => acknowledge(alerts) });
  setText(all, `${alerts.length - MOST_SHOWN} more in the log. Acknowledge all ${alerts.length}`);

  showRows(byId("history"), "history-row", history, (alert) => alert.id, (row, alert) => {
    const acknowledged = alert.acknowledged && `acknowledged ${timeOfDay(alert.acknowledged)}`;
    fill(row, { time: timeOfDay(alert.time), ".title": alert.title, ".quiet": acknowledged });
    row.dataset.level = levelOf(alert);
  });
  const services = `${delivery.services} service${delivery.services > 1 ? "s" : ""}`;
  setText(byId("delivery"), delivery.services && !delivery.problems.length && !lost ? `Also sent to ${services}` : "");
  const headline = alerts[0]?.title ?? (fault && "NOT LIVE");
  document.title = headline ? `${headline} · Crowd console` : "Crowd console";
}
