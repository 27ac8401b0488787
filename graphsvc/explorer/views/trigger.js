// One trigger, with its history, and what can be done to it.
import { ask } from "../api.js";
import { action, confirmed, show, typedJson } from "../controls.js";
import { card, empty, facts, field, figures, fill, h, json, link } from "../dom.js";
import { badge, duration, firesOn, outcomes, words } from "../format.js";
import { key } from "../key.js";
import { runList, workflowLink } from "./runs.js";
import { fires } from "./schedule.js";

const TRIGGER = `query($id: ID!) { trigger(id: $id) {
  id name type event enabled userId agentId text overlap path input workflow { id name }
  schedule { description timezone cron next }
  stats { runs successes errors cancelled missed skipped meanDuration } } }`;
const ENABLE =
  "mutation($id: ID!, $enabled: Boolean) { updateTrigger(id: $id, enabled: $enabled) { id } }";
const FIRE =
  "mutation($id: ID!, $input: JSON, $userId: String) { fireTrigger(id: $id, input: $input, userId: $userId) { id } }";
const ABSENT = "There is no such trigger";

export async function triggerView({ id }) {
  const { trigger } = await ask(TRIGGER, { id });
  if (!trigger) return empty(ABSENT, "It was deleted, or your key does not reach it.");
  const [top, details, news] = [h("div.stack"), h("div"), h("div", { role: "status" })];
  const runs = runList("History", { triggerId: id }, () => show(top, reread, { dims: true }));

  async function reread() {
    const { trigger } = await ask(TRIGGER, { id });
    if (!trigger) throw new Error(`${ABSENT} any more.`);
    return present(trigger);
  }
  function present(trigger) {
    const { stats, enabled } = trigger;
    const toggle = action(enabled ? "Pause" : "Resume", news, () =>
      ask(ENABLE, { id, enabled: !enabled }).then(runs.refresh),
    );
    const buttons =
      key.mayWrite &&
      h("div.row.actions", null, enabled && fireButton(trigger, news, runs.refresh), toggle);
    fill(details, about(trigger));
    return [
      h(
        "div.title",
        null,
        h("h1", null, trigger.name ?? trigger.workflow.name),
        !enabled && badge("PAUSED"),
        buttons,
      ),
      figures({
        "Success rate": outcomes(stats).rate,
        Runs: stats.runs,
        Errors: stats.errors,
        Cancelled: stats.cancelled,
        Missed: stats.missed,
        Skipped: stats.skipped,
        "Mean time": duration(stats.meanDuration),
      }),
    ];
  }
  fill(top, present(trigger));
  return h(
    "div.page",
    null,
    top,
    news,
    h("div.split", null, runs.element, card("Details", details)),
  );
}

function fireButton({ id, workflow, userId }, news, refresh) {
  const label = "Input, as JSON";
  return confirmed("Fire now…", {
    title: "Fire this trigger?",
    verb: "Fire",
    prepare: () => [
      h("p", null, "It starts a real run of ", h("strong", null, workflow.name), "."),
      field(label, h("textarea", { name: "input", rows: 3, placeholder: "None" })),
    ],
    async work({ input }) {
      const { fireTrigger: run } = await ask(FIRE, { id, userId, input: typedJson(input, label) });
      fill(
        news,
        run
          ? ["It has started ", link("runs", run.id, "a run"), "."]
          : "It was skipped, since its last run has not ended.",
      );
      await refresh();
    },
  });
}

function about(trigger) {
  const { schedule, workflow } = trigger;
  return facts({
    Id: h("code", null, trigger.id),
    Fires: firesOn(trigger),
    Typed: trigger.text,
    Cron: schedule?.cron && h("code", null, schedule.cron),
    "Next fires": schedule && trigger.enabled && fires(schedule),
    Path: trigger.path && h("code", null, trigger.path),
    Starts: workflowLink(workflow),
    Agent: trigger.agentId,
    User: trigger.userId && link("users", trigger.userId),
    Overlap: words(trigger.overlap),
    Input: json(trigger.input),
  });
}
