// Lists of runs.
import { ask, PAGE } from "../api.js";
import { card, empty, field, h, link, muted, pagedTable, select, show } from "../dom.js";
import { badge, between, duration, shortened, time, words } from "../format.js";

const STATES = ["PENDING", "RUNNING", "WAITING", "SUCCESS", "ERROR", "CANCELLED"];
const RUNS = `query($workflowId: ID, $triggerId: ID, $status: RunStatus, $after: String) {
  runs(workflowId: $workflowId, triggerId: $triggerId, status: $status, first: 25, after: $after) {
    ${PAGE} nodes { id status error waitingFor createdAt startedAt endedAt usage { totalTokens }
                    workflow { name } } } }`;
const COLUMNS = {
  Run: (run) => link("runs", run.id, run.workflow.name),
  Status: (run) => [
    badge(run.status),
    " ",
    muted(shortened(run.error ?? run.waitingFor ?? "", 70)),
  ],
  Queued: (run) => time(run.createdAt),
  Took: (run) => duration(between(run.startedAt, run.endedAt)) ?? "–",
  Tokens: (run) => run.usage.totalTokens.toLocaleString(),
};

export function runsView({ parameters }) {
  const workflowId = parameters.get("workflow");
  return h(
    "div.page",
    null,
    h("h1", null, "Runs"),
    runList(workflowId ? `Of ${workflowId}` : "Newest first", { workflowId }),
  );
}

export function runList(title, choice) {
  const list = h("div");
  const status = select([["", "Any"], ...STATES.map((each) => [each, words(each)])], refresh);
  function refresh() {
    const load = async (after) =>
      (await ask(RUNS, { ...choice, status: status.value || null, after })).runs;
    const none = status.value
      ? empty("No run has that status", "Try another.")
      : empty("No runs yet", "A trigger or ", h("code", null, "startRun"), " starts one.");
    show(list, () => pagedTable(COLUMNS, load, none));
  }
  refresh();
  return card(
    title,
    h("div.row", null, field("Status", status), h("button", { onclick: refresh }, "Refresh")),
    list,
  );
}
