// Times, counts and states, as people read them.
import { h } from "./dom.js";

const TONES = {
  SUCCESS: "good",
  DELIVERED: "good",
  ERROR: "bad",
  FAILED: "bad",
  RUNNING: "busy",
  WAITING: "note",
};

export const tone = (status) => TONES[status] ?? "idle";
export const words = (name) => name[0] + name.slice(1).toLowerCase().replaceAll("_", " ");
export const badge = (status) => h(`span.badge.${tone(status)}`, null, words(status));
export const count = (number, noun) =>
  `${number.toLocaleString()} ${noun}${number === 1 ? "" : "s"}`;
export const percent = (share) => (share == null ? null : `${Math.round(share * 100)}%`);
export const between = (start, end) =>
  start && end ? (new Date(end) - new Date(start)) / 1000 : null;
export const firesOn = ({ type, event, schedule }) =>
  schedule?.description ??
  { EVENT: `On ${event}`, WEBHOOK: "On a webhook", MANUAL: "By hand" }[type];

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
  const text = new Date(iso).toLocaleString("en-GB", {
    ...style,
    ...clock,
    timeZone,
    timeZoneName: "short",
  });
  return h("time", { datetime: iso }, text);
}

export function shortened(text, most) {
  const letters = [...text.replace(/\s+/g, " ")];
  return letters.length > most ? `${letters.slice(0, most - 1).join("")}…` : letters.join("");
}
