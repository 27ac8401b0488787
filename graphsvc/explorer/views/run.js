// One run, as a timeline that follows it while it lasts.
import { ask } from "../api.js";
import { card, empty, facts, failure, figures, fill, h, json, link, muted } from "../dom.js";
import { badge, between, count, duration, firesOn, time, tone, words } from "../format.js";

const POLL_MILLISECONDS = 1000;
const USAGE = "usage { inputTokens outputTokens reasoningTokens totalTokens }";
const RUN = `query($id: ID!) { run(id: $id) {
  id status attempt input output error createdAt startedAt endedAt scheduledFor waitingFor wakesAt ${USAGE}
  scope { userId agentId } workflow { id name } trigger { id name type event schedule { description } }
  steps { name output error skipped attempt startedAt endedAt ${USAGE} }
  checkpoints { type text createdAt } notifications { text at }
  deliveries { event status attempts error createdAt ${USAGE} hook { name action { type } } } } }`;

export async function runView({ id, signal }) {
  const [body, trouble] = [h("div.stack"), h("div")];
  let shown;
  function present({ run }) {
    if (JSON.stringify(run) !== shown)
      fill(
        body,
        run
          ? page(run)
          : empty("There is no such run", "It was deleted, or your key does not reach it."),
      );
    shown = JSON.stringify(run);
    if (run && isLive(run)) setTimeout(poll, POLL_MILLISECONDS);
  }
  async function poll() {
    if (signal.aborted) return;
    try {
      present(await ask(RUN, { id }));
      fill(trouble);
    } catch (error) {
      const needsReader = error.code === "UNAUTHENTICATED";
      fill(trouble, failure(error, needsReader && poll));
      if (!needsReader) setTimeout(poll, 3 * POLL_MILLISECONDS);
    }
  }
  present(await ask(RUN, { id }));
  return h("div.page", null, trouble, body);
}

const isLive = (run) => !run.endedAt || run.deliveries.some((each) => each.status === "PENDING");

function page(run) {
  const { usage, trigger } = run;
  const about = facts({
    Id: h("code", null, run.id),
    Workflow: link("graph", run.workflow.id, run.workflow.name),
    Trigger: trigger && link("triggers", trigger.id, trigger.name ?? firesOn(trigger)),
    Slot: time(run.scheduledFor),
    Agent: run.scope.agentId,
    User: run.scope.userId,
    Input: json(run.input),
    Output: json(run.output),
  });
  return [
    h(
      "div.title",
      null,
      h("h1", null, run.workflow.name),
      badge(run.status),
      isLive(run) && muted("Updates live"),
    ),
    pause(run),
    figures({
      Took: duration(between(run.startedAt, run.endedAt)),
      Attempt: run.attempt,
      "Tokens in": usage.inputTokens.toLocaleString(),
      "Tokens out": usage.outputTokens.toLocaleString(),
      "Of those, reasoning": usage.reasoningTokens.toLocaleString(),
    }),
    h("div.split", null, card("Timeline", timeline(run)), card("Details", about)),
  ];
}

function pause({ waitingFor, wakesAt }) {
  if (!waitingFor) return wakesAt && h("p", null, "A failed step is tried again on ", time(wakesAt));
  const end = wakesAt && [", or until ", time(wakesAt)];
  return h("p", null, "It waits at ", h("strong", null, waitingFor), " until it is resumed", end);
}

function timeline(run) {
  const tokens = ({ totalTokens }) => totalTokens > 0 && count(totalTokens, "token");
  const events = [
    { at: run.createdAt, title: "Queued" },
    { at: run.startedAt, title: "Started", tone: "busy" },
    ...run.steps.map((step) => ({
      at: step.endedAt,
      kind: "Step",
      title: step.name,
      tone: step.skipped ? "idle" : step.error ? "bad" : "good",
      notes: [
        step.skipped ? "skipped" : duration(between(step.startedAt, step.endedAt)),
        tokens(step.usage),
        step.attempt > 1 && `attempt ${step.attempt}`,
      ],
      error: step.error,
      text: json(step.output),
    })),
    ...run.checkpoints.map((note) => ({
      at: note.createdAt,
      kind: "Checkpoint",
      title: words(note.type),
      text: note.text,
      tone: "note",
    })),
    ...run.notifications.map(({ at, text }) => ({ at, title: "Notification", text, tone: "note" })),
    {
      at: run.endedAt,
      title: `Ended: ${words(run.status).toLowerCase()}`,
      tone: tone(run.status),
      error: run.error,
    },
    ...run.deliveries.map(({ hook, ...each }) => ({
      at: each.createdAt,
      kind: "Hook",
      title: hook.name ?? words(hook.action.type),
      tone: tone(each.status),
      notes: [
        words(each.event),
        words(each.status),
        each.attempts > 1 && count(each.attempts, "attempt"),
        tokens(each.usage),
      ],
      error: each.error,
    })),
  ];
  const entry = ({ at, kind, title, notes = [], text, error, tone = "idle" }) =>
    h(
      `li.${tone}`,
      null,
      h("time.muted", { datetime: at, title: at }, `+${duration(between(run.createdAt, at))}`),
      h(
        "div",
        null,
        h(
          "p",
          null,
          kind && muted(kind, " "),
          h("strong", null, title),
          muted(notes.filter(Boolean).map((each) => ` · ${each}`)),
        ),
        error && h("p.bad", null, error),
        text && h("div.said", null, text),
      ),
    );
  const inOrder = events.filter((each) => each.at).sort((a, b) => between(b.at, a.at));
  return [
    h("p.muted", null, "From ", time(run.createdAt)),
    h("ol.timeline", null, inOrder.map(entry)),
  ];
}
