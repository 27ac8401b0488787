// The box that reads a schedule as it is typed.
import { ask } from "../api.js";
import { filter, show } from "../controls.js";
import { card, facts, h, muted } from "../dom.js";
import { time } from "../format.js";

// Each pause in typing is a request, which should not cost a call to the chat model.
const READING = `query($text: String!, $timezone: String) {
  parseSchedule(text: $text, timezone: $timezone, useModel: false) { description timezone cron next } }`;

export function scheduleBox() {
  const reading = h("div", { role: "status" });
  const read = () =>
    show(reading, () => readingOf(text.value, zone.value), { retries: false, dims: true });
  const text = filter("text", "Schedule", read, {
    placeholder: "every weekday at 9am Berlin time",
  });
  const zone = filter("timezone", "Zone, if it names none", read, { placeholder: "UTC" });
  read();
  return card("Try a schedule", text, zone, reading);
}

export const fires = ({ next, timezone }) =>
  next.length
    ? h(
        "ol",
        null,
        next.map((each) => h("li", null, time(each, timezone))),
      )
    : "None left";

async function readingOf(text, zone) {
  if (!text) return muted("Type English or cron. Nothing is saved.");
  const { parseSchedule: schedule } = await ask(READING, { text, timezone: zone || null });
  return facts({
    Means: h("strong", null, schedule.description),
    Zone: schedule.timezone,
    Cron: schedule.cron && h("code", null, schedule.cron),
    "Next fires": fires(schedule),
  });
}
