// The page of one user or one group, with a tab for each view of its memory.
import { href } from "../address.js";
import { ask } from "../api.js";
import { filter, show } from "../controls.js";
import { card, empty, fill, h, isolated, link, muted } from "../dom.js";
import { day, words } from "../format.js";
import { key } from "../key.js";
import { documentList } from "./directory.js";
import { entityGraph } from "./entities.js";
import { memoryList, threadList } from "./lists.js";
import { story } from "./story.js";

const PROFILE =
  "query($scope: ScopeInput!) { profile(scope: $scope) { text category source { id occurredAt } } }";
// Each is given the ids and the reach to ask with, and the place.
const TABS = {
  profile: ["Profile", profile],
  story: ["Story", story],
  threads: ["Threads", threadList],
  memories: ["Memories", memoryList],
  documents: ["Documents", ({ scope }) => documentList(scope)],
  entities: ["People and things", entityGraph],
};
const OWNERS = {
  users: { idName: "userId", title: "Users", others: { agentId: "Agent", groupId: "Group" } },
  groups: { idName: "groupId", title: "Groups", others: { agentId: "Agent" } },
};

export function ownerView({ name: view, id, parameters, signal }) {
  const { idName, title, others } = OWNERS[view];
  const tab = Object.hasOwn(TABS, parameters.get("tab")) ? parameters.get("tab") : "profile";
  const [body, tabs] = [h("div.stack"), h("nav.tabs", { "aria-label": `About ${id}` })];
  const filters = Object.entries(others).map(([name, label]) => [
    name,
    filter(name, label, present, { placeholder: key.ids[name] ?? "None in particular" }),
  ]);
  let leaving = new AbortController();
  function present() {
    leaving.abort();
    leaving = new AbortController();
    const named = Object.fromEntries(filters.map(([name, each]) => [name, each.value]));
    const ids = { [idName]: id, ...named };
    const hrefOf = (more) => href(view, id, { ...named, ...more });
    const entry = ([name, [label]]) =>
      h("a", { href: hrefOf({ tab: name }), "aria-current": name === tab && "page" }, label);
    fill(tabs, Object.entries(TABS).map(entry), link("memory", "", "Ask", ids));
    // An agent also sees what is the user's alone, the group's, and its own.
    const scope = key.within(ids);
    const reach = scope.agentId || scope.groupId ? "BOTH" : "WITHIN";
    const place = { parameters, hrefOf, signal: AbortSignal.any([signal, leaving.signal]) };
    show(body, () => TABS[tab][1]({ scope, reach }, place));
  }
  present();
  for (const [, each] of filters) each.classList.remove("wide");
  const heading = h(
    "div.title",
    null,
    link("memory", "", title),
    muted("/"),
    h("h1", null, id),
    h(
      "div.row.actions",
      null,
      filters.map(([, each]) => each),
    ),
  );
  return h("div.page", null, heading, tabs, body);
}

async function profile({ scope }) {
  const entries = (await ask(PROFILE, { scope })).profile;
  const whose = scope.agentId
    ? ["The current profile, as the agent ", isolated(scope.agentId), " sees it."]
    : "The current profile, for every agent. Name an agent to add what only it was told.";
  const line = ({ text, source }) =>
    h("li", null, link("memory", source.id, text), muted(" · ", day(source.occurredAt)));
  const cards = [...Map.groupBy(entries, (each) => each.category)].map(([category, some]) =>
    card(`${words(category)}s`, h("ul.lines", null, some.map(line))),
  );
  return [
    h("p.muted", null, whose),
    cards.length
      ? h("div.cards", null, cards)
      : empty("No profile yet", "No instruction, limit, taste or attribute is known."),
  ];
}
