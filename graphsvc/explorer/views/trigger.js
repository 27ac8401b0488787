// One trigger, with its history, and what can be done to it.
import { ask } from "../api.js";
import { action, confirmed, failure, typedJson } from "../controls.js";
import { card, empty, facts, field, figures, fill, h, json, link, muted, patch } from "../dom.js";
import { badge, count, duration, firesOn, outcomes, words } from "../format.js";
import { key } from "../key.js";
import { runList, workflowLink } from "./runs.js";
import { fires } from "./schedule.js";

const TRIGGER = `query($id: ID!) { trigger(id: $id) {
  id name type event enabled userId agentId text userFrom overlap path input workflow { id name userMay }
  schedule { description timezone cron next }
  stats { runs successes errors cancelled missed skipped stopped meanDuration } } }`;
const ENABLE =
  "mutation($id: ID!, $enabled: Boolean) { updateTrigger(id: $id, enabled: $enabled) { enabled } }";
const FIRE =
  "mutation($id: ID!, $input: JSON, $userId: String) { fireTrigger(id: $id, input: $input, userId: $userId) { id } }";
const ABSENT = "There is no such trigger";

export async function triggerView({ id, signal }) {
  const { trigger } = await ask(TRIGGER, { id });
  if (!trigger) return empty(ABSENT, "It was deleted, or your key does not reach it.");
  const [counts, details, news] = [h("div.stack"), h("div"), h("div", { role: "status" })];
  const runs = runList("History", { triggerId: id }, signal, () =>
    reread().then(
      (content) => patch(counts, content),
      (error) => fill(counts, failure(error)),
    ),
  );
  // The buttons outlast a refresh, which would otherwise take a press or the focus with it.
  const [heading, paused] = [h("h1"), badge("PAUSED")];
  const fire = fireButton(trigger, news, runs.refresh);
  let isEnabled;
  const toggle = action("", news, async () => {
    setEnabled((await ask(ENABLE, { id, enabled: !isEnabled })).updateTrigger.enabled);
    runs.refresh();
  });
  const buttons = key.mayWrite && h("div.row.actions", null, toggle);

  function setEnabled(enabled) {
    if (enabled === isEnabled) return;
    isEnabled = enabled;
    toggle.textContent = enabled ? "Pause" : "Resume";
    (enabled ? paused : fire).remove();
    if (!enabled) heading.after(paused);
    else if (key.mayDo(trigger.workflow, "START")) toggle.before(fire);
  }
  async function reread() {
    const wasEnabled = isEnabled;
    const { trigger } = await ask(TRIGGER, { id });
    if (!trigger) throw new Error(`${ABSENT} any more.`);
    // A press while it was being read is newer than the answer.
    return present(wasEnabled === isEnabled ? trigger : { ...trigger, enabled: isEnabled });
  }
  function present(trigger) {
    const { stats } = trigger;
    fill(heading, trigger.name ?? trigger.workflow.name);
    setEnabled(trigger.enabled);
    patch(details, about(trigger));
    return [
      figures({
        "Success rate": outcomes(stats).rate,
        Runs: stats.runs,
        Errors: stats.errors,
        Cancelled: stats.cancelled,
        Missed: stats.missed,
        Skipped: stats.skipped,
        "Mean time": duration(stats.meanDuration),
      }),
      stats.stopped > 0 &&
        h(
          "p.bad",
          null,
          `${count(stats.stopped, "chain")} of events stopped here, at the limit on a chain's length. Look for a loop.`,
        ),
    ];
  }
  const top = h("div.stack", null, h("div.title", null, heading, buttons), counts);
  fill(counts, present(trigger));
  return h(
    "div.page",
    null,
    top,
    news,
    h("div.split", null, runs.element, card("Details", details)),
  );
}

function fireButton({ id, workflow, userId, input: own }, news, refresh) {
  const label = "Input, as JSON";
  const placeholder = own == null ? "None" : "The trigger's own";
  return confirmed("Fire now…", {
    title: "Fire this trigger?",
    verb: "Fire",
    prepare: () => [
      h("p", null, "It starts a real run of ", h("strong", null, workflow.name), "."),
      field(label, h("textarea", { name: "input", rows: 3, placeholder })),
      own != null && [
        muted("The trigger's own input is sent unless you give one. An object is laid over it."),
        json(own),
      ],
    ],
    async work({ input }) {
      const { fireTrigger: run } = await ask(FIRE, { id, userId, input: typedJson(input, label) });
      fill(
        news,
        run
          ? ["It has started ", link("runs", run.id, "a run"), "."]
          : "It was skipped, since an earlier run has not ended.",
      );
      // The dialog does not wait for this, since the page takes no press until it closes.
      refresh();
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
    "User from": trigger.userFrom && h("code", null, trigger.userFrom),
    Overlap: words(trigger.overlap),
    Input: json(trigger.input),
  });
}
