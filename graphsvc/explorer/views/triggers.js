// The triggers, one trigger, and the box that reads a schedule.
import { ask, PAGE } from "../api.js";
import {
  card,
  debounced,
  empty,
  facts,
  field,
  figures,
  h,
  json,
  link,
  muted,
  pagedTable,
  select,
  show,
} from "../dom.js";
import { duration, firesOn, percent, time, tone, words } from "../format.js";
import { runList } from "./runs.js";

const SHARED = "id name type event enabled userId nextFireAt workflow { id name }";
const TRIGGERS = `query($type: TriggerType, $after: String) { triggers(type: $type, first: 25, after: $after) {
  ${PAGE} nodes { ${SHARED} schedule { description timezone } stats { runs successRate }
                  runs(first: 12) { nodes { status } } } } }`;
const TRIGGER = `query($id: ID!) { trigger(id: $id) {
  ${SHARED} agentId text overlap path input schedule { description timezone cron next }
  stats { runs errors missed skipped successRate meanDuration } } }`;
// Each pause in typing is a request, which should not cost a call to the chat model.
const READING = `query($text: String!, $timezone: String) {
  parseSchedule(text: $text, timezone: $timezone, useModel: false) { description timezone cron next } }`;

const COLUMNS = {
  Trigger: (each) => [
    link("triggers", each.id, each.name ?? each.workflow.name),
    h("p.muted", null, firesOn(each), each.userId && ` · for ${each.userId}`),
  ],
  "Success rate": ({ stats }) =>
    stats.successRate == null
      ? muted("–")
      : [
          h("span.rate", null, h("span", { style: { width: percent(stats.successRate) } })),
          percent(stats.successRate),
        ],
  "Latest runs": ({ runs, stats }) => [
    history(runs.nodes.toReversed()),
    muted(`${stats.runs.toLocaleString()} in all`),
  ],
  "Next fire": (each) =>
    each.enabled ? (time(each.nextFireAt, each.schedule?.timezone) ?? "–") : paused(),
};

export function triggersView() {
  const list = h("div");
  const type = select(
    [["", "Any"], ...["SCHEDULE", "WEBHOOK", "EVENT", "MANUAL"].map((each) => [each, words(each)])],
    refresh,
  );
  function refresh() {
    const load = async (after) =>
      (await ask(TRIGGERS, { type: type.value || null, after })).triggers;
    const none = empty(
      type.value ? "No trigger has that type" : "No triggers yet",
      h("code", null, "createTrigger"),
      " makes one.",
    );
    show(list, () => pagedTable(COLUMNS, load, none));
  }
  refresh();
  const tools = h(
    "div.row",
    null,
    field("Type", type),
    h("button", { onclick: refresh }, "Refresh"),
  );
  return h(
    "div.page",
    null,
    h("h1", null, "Triggers"),
    h("div.split", null, card("All triggers", tools, list), scheduleBox()),
  );
}

export async function triggerView({ id }) {
  const { trigger } = await ask(TRIGGER, { id });
  if (!trigger)
    return empty("There is no such trigger", "It was deleted, or your key does not reach it.");
  const { stats, schedule, workflow } = trigger;
  const about = facts({
    Id: h("code", null, trigger.id),
    Fires: firesOn(trigger),
    Typed: trigger.text,
    Cron: schedule?.cron && h("code", null, schedule.cron),
    "Next fires": schedule && trigger.enabled && fires(schedule),
    Path: trigger.path && h("code", null, trigger.path),
    Starts: link("graph", workflow.id, workflow.name),
    Agent: trigger.agentId,
    User: trigger.userId,
    Overlap: words(trigger.overlap),
    Input: json(trigger.input),
  });
  return h(
    "div.page",
    null,
    h(
      "div.title",
      null,
      h("h1", null, trigger.name ?? workflow.name),
      !trigger.enabled && paused(),
    ),
    figures({
      "Success rate": percent(stats.successRate),
      Runs: stats.runs,
      Errors: stats.errors,
      Missed: stats.missed,
      Skipped: stats.skipped,
      "Mean time": duration(stats.meanDuration),
    }),
    h("div.split", null, runList("History", { triggerId: id }), card("Details", about)),
  );
}

function scheduleBox() {
  const reading = h("div", { role: "status" });
  const read = () =>
    show(
      reading,
      async () => {
        if (!text.value.trim()) return muted("Type English or cron. Nothing is saved.");
        const { parseSchedule: schedule } = await ask(READING, {
          text: text.value,
          timezone: zone.value.trim() || null,
        });
        const cron = schedule.cron && h("code", null, schedule.cron);
        return facts({
          Means: h("strong", null, schedule.description),
          Zone: schedule.timezone,
          Cron: cron,
          "Next fires": fires(schedule),
        });
      },
      { retries: false },
    );
  const oninput = debounced(read);
  const text = h("input", { oninput, placeholder: "every weekday at 9am Berlin time" });
  const zone = h("input", { oninput, placeholder: "UTC" });
  read();
  return card(
    "Try a schedule",
    field("Schedule", text),
    field("Zone, if it names none", zone),
    reading,
  );
}

function history(runs) {
  const label = runs.map((run) => words(run.status)).join(", ");
  const marks = runs.map((run) => h(`span.${tone(run.status)}`, { title: words(run.status) }));
  return runs.length > 0 && h("span.history", { role: "img", "aria-label": label }, marks);
}

const paused = () => h("span.badge.idle", null, "Paused");
const fires = ({ next, timezone }) =>
  next.length
    ? h(
        "ol.plain",
        null,
        next.map((each) => h("li", null, time(each, timezone))),
      )
    : "None left";
