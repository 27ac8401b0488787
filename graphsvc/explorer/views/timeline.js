// All that happened in a run, in order.
import { errorText, h, json, muted, said } from "../dom.js";
import { between, count, duration, time, tone, words } from "../format.js";

// Of a long loop, this many entries are shown at each end, and all that failed.
const ENTRIES_AT_AN_END = 5;

/** `buttonFor` gives a delivery's button, if it has one. With `showAll`, long loops are cut. */
export function timeline(run, buttonFor, showAll) {
  const loops = [...Map.groupBy(run.entries, (each) => each.name).values()];
  const events = [
    { at: run.createdAt, title: "Queued" },
    { at: run.startedAt, title: "Started", tone: "busy" },
    ...loops.flatMap((each) => ofLoop(each, showAll)),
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

const answerIn = (output) =>
  ({ true: "approved", false: "rejected" })[output?.approved] ?? "resumed";

function ofLoop(entries, showAll) {
  const middle = showAll ? entries.slice(ENTRIES_AT_AN_END, -ENTRIES_AT_AN_END) : [];
  const hidden = new Set(middle.filter((each) => !each.error));
  const shown = entries.filter((each) => !hidden.has(each)).map(ofStep);
  if (!hidden.size) return shown;
  const title = `${count(hidden.size, "more entry", "more entries")} of ${entries[0].name}`;
  const body = h("button", { onclick: showAll }, "Show all entries");
  return shown.toSpliced(ENTRIES_AT_AN_END, 0, { at: middle[0].endedAt, title, body });
}

const ofStep = (step) => ({
  at: step.endedAt,
  kind: step.index === null ? "Step" : "Entry",
  title: step.index === null ? step.name : `${step.name}, index ${step.index}`,
  tone: step.skipped ? "idle" : step.error ? "bad" : "good",
  notes: [
    step.skipped ? "skipped" : duration(between(step.startedAt, step.endedAt)),
    tokens(step.usage),
    step.attempt > 1 && `attempt ${step.attempt}`,
    step.resumedBy && `${answerIn(step.output)} by ${step.resumedBy}`,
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
