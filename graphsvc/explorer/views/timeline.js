// All that happened in a run, in order.
import { errorText, h, json, muted, said } from "../dom.js";
import { between, count, duration, time, tone, words } from "../format.js";

/** `buttonFor` gives a delivery's button, if it has one. */
export function timeline(run, buttonFor) {
  const events = [
    { at: run.createdAt, title: "Queued" },
    { at: run.startedAt, title: "Started", tone: "busy" },
    ...run.steps.map(ofStep),
    ...run.checkpoints.map(({ createdAt, type, text }) => ({
      at: createdAt,
      kind: "Checkpoint",
      title: words(type),
      body: said(text),
      tone: "note",
    })),
    ...run.notifications.map(({ at, text }) => ({
      at,
      title: "Notification",
      body: said(text),
      tone: "note",
    })),
    ...run.lapsedAt.map((at) => ({
      at,
      title: "Lease lapsed",
      notes: ["its worker did not report in time"],
      tone: "bad",
    })),
    {
      at: run.endedAt,
      title: `Ended: ${words(run.status).toLowerCase()}`,
      tone: tone(run.status),
      error: run.error,
    },
    ...run.deliveries.map((each) => ({ ...ofDelivery(each), body: buttonFor(each) })),
  ];
  const inOrder = events.filter((each) => each.at).sort((a, b) => between(b.at, a.at));
  if (run.waitingFor)
    inOrder.push({ kind: "Step", title: run.waitingFor, notes: ["waiting"], tone: "note" });
  const entries = inOrder.map((each) => entry(each, run.createdAt));
  return [h("p.muted", null, "From ", time(run.createdAt)), h("ol.timeline", null, entries)];
}

const tokens = ({ totalTokens }) => totalTokens > 0 && count(totalTokens, "token");

const ofStep = (step) => ({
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
  body: json(step.output),
});

const ofDelivery = ({ hook, createdAt, event, status, attempts, usage, error }) => ({
  at: createdAt,
  kind: hook && "Hook",
  title: hook ? (hook.name ?? words(hook.action.type)) : "Hook",
  tone: tone(status),
  notes: [words(event), words(status), attempts > 1 && count(attempts, "attempt"), tokens(usage)],
  error,
});

function entry({ at, kind, title, notes = [], body, error, tone = "idle" }, start) {
  const when = h(
    "time.muted",
    { datetime: at, title: at },
    at ? `+${duration(between(start, at))}` : "now",
  );
  const more = muted(notes.filter(Boolean).map((each) => ` · ${each}`));
  const heading = h("div", null, kind && muted(kind, " "), h("strong", null, title), more);
  return h(`li.${tone}`, null, when, h("div", null, heading, errorText(error), body));
}
