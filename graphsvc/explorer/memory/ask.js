// The form that asks what an agent would. Until it has, the users, groups and documents are listed below it.
import { keepParameters } from "../address.js";
import { show } from "../controls.js";
import { field, h } from "../dom.js";
import { key } from "../key.js";
import { answer } from "./block.js";
import { directory } from "./directory.js";

const IDS = {
  userId: "User",
  agentId: "Agent",
  groupId: "Group",
  workflowId: "Workflow",
  threadId: "Thread",
  runId: "Run",
  haiId: "Installation",
};
const BUDGET = {
  maxChars: ["Characters", 900],
  maxItems: ["Items", 6],
  maxItemChars: ["Characters an item", 120],
};
const PROFILE_CHARS = 1800;
const MAX_INT = 2 ** 31 - 1;

export function askView({ parameters }) {
  const input = (name, more) =>
    h("input", { name, value: parameters.get(name) ?? key.ids[name], ...more });
  const [user, agent, ...rare] = Object.entries(IDS).map(([name, label]) =>
    field(label, input(name)),
  );
  const limits = Object.entries(BUDGET).map(([name, [label, placeholder]]) =>
    field(label, input(name, { type: "number", min: 1, max: MAX_INT, placeholder })),
  );
  const profile = field(
    "Profile characters, or 0",
    input("profileChars", { type: "number", min: 0, max: MAX_INT, placeholder: PROFILE_CHARS }),
  );
  const open = [...parameters.keys()].some(
    (name) => !["userId", "agentId", "query", "memoryId"].includes(name),
  );
  const question = h("label.wide", null, "Question", input("query", { required: true }));
  const lookUp = h(
    "label.wide",
    null,
    "A memory to explain",
    input("memoryId", { placeholder: "Optional: its id, or some of its words" }),
  );
  const result = h("div.stack");
  const form = h(
    "form.card.stack",
    { onsubmit },
    h("div.row", null, user, agent, question, lookUp, h("button.primary", null, "Ask")),
    h(
      "details",
      { open },
      h("summary", null, "More ids, and the budget"),
      h("div.row", null, rare, limits, profile),
    ),
  );
  function onsubmit(event) {
    event?.preventDefault();
    const given = Object.fromEntries(new FormData(form));
    keepParameters(given);
    const scope = Object.fromEntries(Object.keys(IDS).map((name) => [name, given[name] || null]));
    const budget = Object.fromEntries(
      Object.entries(BUDGET).map(([name, [, usual]]) => [name, Number(given[name] || usual)]),
    );
    const profileChars = Number(given.profileChars || PROFILE_CHARS);
    const request = { scope, budget, profileChars, query: given.query };
    show(result, () => answer(request, given.memoryId.trim()), { retries: false });
  }
  if (parameters.has("query")) onsubmit();
  else show(result, directory);
  const hint = h(
    "p.muted",
    null,
    "Ask what an agent would, and see why each memory is in its prompt or not. Looking does not count as a use.",
  );
  return h("div.page", null, h("div", null, h("h1", null, "Memory"), hint), form, result);
}
