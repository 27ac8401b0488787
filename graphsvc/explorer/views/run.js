// One run, which is followed while it lasts, and what can be done to it.
import { keepState } from "../address.js";
import { ask } from "../api.js";
import { about, action, confirmed, failure, typedJson } from "../controls.js";
import { card, empty, facts, field, figures, fill, h, json, link, muted, patch } from "../dom.js";
import { badge, between, duration, firesOn, time } from "../format.js";
import { key } from "../key.js";
import { workflowLink } from "./runs.js";
import { timeline } from "./timeline.js";

const POLL_MILLISECONDS = 1000;
const USAGE = "usage { inputTokens outputTokens reasoningTokens totalTokens }";
const RESULT = `name output error skipped attempt index resumedBy startedAt endedAt ${USAGE}`;
// A hook is part of its workflow's definition, which a user's key cannot read.
const RUN = `query($id: ID!, $withHooks: Boolean!) { run(id: $id) {
  id status attempt input output error createdAt startedAt endedAt scheduledFor waitingFor isDelayed wakesAt lapsedAt
  ${USAGE} scope { userId agentId } workflow { id name userMay } trigger { id name type event schedule { description } }
  steps { ${RESULT} } entries { ${RESULT} }
  checkpoints { type text createdAt } notifications { text at }
  deliveries { id event status attempts error createdAt ${USAGE}
               hook @include(if: $withHooks) { name action { type } } } } }`;
const CANCEL = "mutation($id: ID!) { cancelRun(runId: $id) { id } }";
const RESUME =
  "mutation($id: ID!, $output: JSON, $step: String) { resumeRun(runId: $id, output: $output, step: $step) { id } }";
const RETRY = "mutation($id: ID!) { retryDelivery(id: $id) { id } }";

export async function runView({ id, signal }) {
  const [body, unreachable, trouble] = [h("div.stack"), h("div"), h("div")];
  let timer;
  let latest;
  async function read() {
    clearTimeout(timer);
    const mine = (latest = ask(RUN, { id, withHooks: key.hasOnly("agentId", "workflowId") }));
    const { run } = await mine;
    if (mine !== latest) return;
    const absent = empty("There is no such run", "It was deleted, or your key does not reach it.");
    const showAll = () => {
      keepState({ hasAllEntries: true });
      poll();
    };
    patch(body, run ? page(run, change, trouble, showAll) : absent);
    fill(unreachable);
    if (run && isLive(run)) timer = setTimeout(poll, POLL_MILLISECONDS);
  }
  async function poll() {
    if (signal.aborted) return;
    try {
      await read();
    } catch (error) {
      fill(unreachable, failure(error));
      timer = setTimeout(poll, 3 * POLL_MILLISECONDS);
    }
  }
  async function change(mutation, variables) {
    await ask(mutation, { id, ...variables });
    await poll();
  }
  await read();
  return h("div.page", null, unreachable, trouble, body);
}

const isLive = (run) => !run.endedAt || run.deliveries.some((each) => each.status === "PENDING");

function page(run, change, trouble, showAll) {
  const { usage, trigger, workflow, scope } = run;
  const details = facts({
    Id: h("code", null, run.id),
    Workflow: workflowLink(workflow),
    Trigger: trigger && link("triggers", trigger.id, trigger.name ?? firesOn(trigger)),
    Slot: time(run.scheduledFor),
    Agent: scope.agentId,
    User: scope.userId && link("users", scope.userId),
    Input: json(run.input),
    Output: json(run.output),
  });
  const retryButton = ({ id, status, error }) =>
    key.mayDo(workflow, "WORK") &&
    error &&
    status !== "DELIVERED" &&
    about(
      id,
      action("Retry now", trouble, () => change(RETRY, { id })),
    );
  const resume = run.isDelayed ? skipButton : resumeButtons;
  const buttons = !run.endedAt && [
    run.waitingFor && key.mayDo(workflow, "RESUME") && resume(run, change),
    key.mayDo(workflow, "START", "SCHEDULE", "WORK") && cancelButton(change),
  ];
  return [
    h(
      "div.title",
      null,
      h("h1", null, workflow.name),
      badge(run.status),
      isLive(run) && muted("Updates live"),
      h("div.row.actions", null, buttons),
    ),
    pause(run),
    figures({
      Took: duration(between(run.startedAt, run.endedAt)),
      Attempt: run.lapsedAt.length + (run.startedAt ? 1 : 0),
      "Tokens in": usage.inputTokens.toLocaleString(),
      "Tokens out": usage.outputTokens.toLocaleString(),
      "Of those, reasoning": usage.reasoningTokens.toLocaleString(),
    }),
    h(
      "div.split",
      null,
      card("Timeline", timeline(run, retryButton, !history.state?.hasAllEntries && showAll)),
      card("Details", details),
    ),
  ];
}

function pause({ waitingFor, isDelayed, wakesAt }) {
  if (!waitingFor)
    return wakesAt && h("p", null, "A failed step is tried again on ", time(wakesAt));
  const end = isDelayed
    ? [" until ", time(wakesAt), ", and then goes on by itself"]
    : [" until it is resumed", wakesAt && [", or until ", time(wakesAt), ", when it fails"]];
  return h("p", null, "It waits at ", h("strong", null, waitingFor), end);
}

function skipButton({ waitingFor: step }, change) {
  const button = confirmed("Skip the wait…", {
    title: `Skip “${step}”?`,
    verb: "Skip the wait",
    prepare: () => h("p", null, "The run goes on now, as if the time had passed."),
    work: () => change(RESUME, { step }),
  });
  return about(step, button);
}

function resumeButtons({ waitingFor: step }, change) {
  const label = "The step's output, as JSON";
  const button = ([verb, approved]) =>
    confirmed(`${verb}…`, {
      title: `${verb} “${step}”`,
      verb,
      prepare: () => [
        h(
          "p",
          null,
          "The run goes on either way, and it is for its later steps to read this output.",
        ),
        field(label, h("textarea", { name: "output", rows: 3 }, JSON.stringify({ approved }))),
      ],
      work: ({ output }) => change(RESUME, { step, output: typedJson(output, label) }),
    });
  return Object.entries({ Approve: true, Reject: false }).map((each) => about(step, button(each)));
}

const cancelButton = (change) =>
  confirmed("Cancel run…", {
    title: "Cancel this run?",
    verb: "Cancel the run",
    danger: true,
    prepare: () => h("p", null, "It ends now, even in mid-step, and cannot be resumed."),
    work: () => change(CANCEL),
  });
