// Lists of runs.
import { ask, PAGE } from "../api.js";
import { filter, show } from "../controls.js";
import { card, empty, h, isolated, link, muted } from "../dom.js";
import { badge, between, duration, gist, shortened, time, words } from "../format.js";
import { key } from "../key.js";
import { followRuns } from "../live.js";
import { pagedTable } from "../table.js";

const STATES = ["PENDING", "RUNNING", "WAITING", "SUCCESS", "ERROR", "CANCELLED"];
const RUNS = `query($workflowId: ID, $triggerId: ID, $status: RunStatus, $userId: String, $after: String) {
  runs(workflowId: $workflowId, triggerId: $triggerId, status: $status, userId: $userId, first: 25, after: $after) {
    ${PAGE} nodes { id status error waitingFor createdAt startedAt endedAt usage { totalTokens }
                    workflow { name } } } }`;
const COLUMNS = {
  Run: (run) => link("runs", run.id, run.workflow.name),
  Status: (run) => [
    badge(run.status),
    " ",
    muted(isolated(shortened(gist(run.error) ?? run.waitingFor ?? "", 70))),
  ],
  Queued: (run) => time(run.createdAt),
  Took: (run) => duration(between(run.startedAt, run.endedAt)) ?? "–",
  Tokens: (run) => run.usage.totalTokens.toLocaleString(),
};

export const workflowLink = ({ id, name }) => (key.seesWorkflows ? link("graph", id, name) : name);

export function runsView({ parameters, signal }) {
  const workflowId = parameters.get("workflow");
  const { element } = runList(
    workflowId ? `Of ${workflowId}` : "Newest first",
    { workflowId },
    signal,
  );
  return h("div.page", null, h("h1", null, "Runs"), element);
}

/** `onRefresh` reads again whatever else on the page counts these runs. */
export function runList(title, choice, signal, onRefresh) {
  const list = h("div");
  const options = [["", "Any"], ...STATES.map((each) => [each, words(each)])];
  const status = filter("status", "Status", refresh, { options });
  const user = filter("userId", "User", load, { placeholder: "A whole id" });
  function load() {
    const wanted = { ...choice, status: status.value || null, userId: user.value || null };
    const page = async (after) => (await ask(RUNS, { ...wanted, after })).runs;
    const none =
      status.value || user.value
        ? empty("No run matches", "Clear a filter.")
        : empty("No runs yet", "A trigger or ", h("code", null, "startRun"), " starts one.");
    return show(list, () => pagedTable(COLUMNS, page, none));
  }
  function refresh() {
    return Promise.all([load(), onRefresh?.()]);
  }
  load();
  followRuns(signal, () => Promise.all([list.firstChild?.refresh?.(), onRefresh?.()]));
  const tools = h("div.row", null, status, user, h("button", { onclick: refresh }, "Refresh"));
  return { element: card(title, tools, list), refresh };
}
