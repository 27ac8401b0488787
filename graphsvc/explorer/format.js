// Times, counts and states, as people read them.
import { h } from "./dom.js";

const TONES = {
  SUCCESS: "good",
  DELIVERED: "good",
  ERROR: "bad",
  FAILED: "bad",
  RUNNING: "busy",
  WAITING: "note",
  LEFT_OUT: "bad",
  IN_PART: "note",
};

export const tone = (status) => TONES[status] ?? "idle";
export const words = (name) => name[0] + name.slice(1).toLowerCase().replaceAll("_", " ");
export const badge = (status) => h(`span.badge.${tone(status)}`, null, words(status));
export const count = (number, noun, plural = `${noun}s`) =>
  `${number.toLocaleString()} ${number === 1 ? noun : plural}`;
export const between = (start, end) =>
  start && end ? (new Date(end) - new Date(start)) / 1000 : null;
export const firesOn = ({ type, event, schedule }) =>
  schedule?.description ??
  { EVENT: `On ${event}`, WEBHOOK: "On a webhook", MANUAL: "By hand" }[type];

/** It never rounds to all or to none. */
export function percent(share) {
  if (share > 0 && share < 0.01) return "Under 1%";
  return `${share < 1 && share > 0.99 ? Math.floor(share * 1000) / 10 : Math.round(share * 100)}%`;
}

/** A trigger's ended runs. A cancelled one is neither a success nor a failure. */
export function outcomes({ successes, errors, cancelled }) {
  const ended = successes + errors + cancelled;
  const parts = { succeeded: successes, failed: errors, cancelled };
  const each = Object.entries(parts)
    .filter(([, number]) => number)
    .map(([name, number]) => `${number.toLocaleString()} ${name}`);
  return ended
    ? {
        rate: `${percent(successes / ended)} of ${ended.toLocaleString()}`,
        detail: each.join(", "),
      }
    : {};
}

/** A traceback's last line is its cause. */
export const gist = (error) => (/^Traceback/.test(error) ? error.trim().split("\n").at(-1) : error);

export function duration(seconds) {
  if (seconds == null) return null;
  if (seconds < 1) return `${Math.round(seconds * 1000)} ms`;
  if (seconds < 120) return `${seconds.toFixed(1)} s`;
  return seconds < 7200 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

/** In the reader's own zone, unless another is given. */
export function time(iso, timeZone) {
  if (!iso) return null;
  const style = {
    weekday: "short",
    day: "numeric",
    month: "short",
    year: "numeric",
    hourCycle: "h23",
  };
  const clock = {
    hour: "2-digit",
    minute: "2-digit",
    second: new Date(iso).getSeconds() ? "2-digit" : undefined,
  };
  const options = { ...style, ...clock, timeZone: known(timeZone), timeZoneName: "short" };
  return h("time", { datetime: iso }, new Date(iso).toLocaleString("en-GB", options));
}

export function day(iso) {
  const style = { day: "numeric", month: "short", year: "numeric" };
  return (
    iso &&
    h("time", { datetime: iso, title: iso }, new Date(iso).toLocaleDateString("en-GB", style))
  );
}

/** The service writes an offset as UTC+02:00. A zone that this browser lacks is shown as UTC. */
function known(name) {
  const timeZone = name?.replace(/^UTC(?=[+-])/, "");
  try {
    return new Intl.DateTimeFormat("en", { timeZone }).resolvedOptions().timeZone;
  } catch {
    return "UTC";
  }
}

export function shortened(text, most) {
  const letters = [...text.replace(/\s+/g, " ")];
  return letters.length > most ? `${letters.slice(0, most - 1).join("")}…` : letters.join("");
}
