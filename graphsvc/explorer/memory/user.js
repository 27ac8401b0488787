// The users, and one user's profile, threads, memories and entities.
import { href } from "../address.js";
import { ask, PAGE } from "../api.js";
import { filter, pagedTable, show } from "../controls.js";
import { card, empty, fill, h, isolated, link, muted } from "../dom.js";
import { day, time, words } from "../format.js";
import { key } from "../key.js";
import { entityGraph } from "./entities.js";
import { memoryList, threadList } from "./lists.js";

const USERS = `query($after: String) { users(first: 25, after: $after) { ${PAGE} nodes { id memoryCount lastActiveAt } } }`;
const PROFILE =
  "query($scope: ScopeInput!) { profile(scope: $scope) { text category source { id occurredAt } } }";
const TABS = {
  profile: ["Profile", profile],
  threads: ["Threads", threadList],
  memories: ["Memories", memoryList],
  entities: ["People and things", entityGraph],
};

export async function userList() {
  const columns = {
    User: (user) => link("users", user.id),
    Memories: (user) => user.memoryCount.toLocaleString(),
    "Last active": (user) => time(user.lastActiveAt) ?? "–",
  };
  const none = empty(
    "No user has memories yet",
    h("code", null, "graphsvc import"),
    " or ",
    h("code", null, "recordTurns"),
    " stores some.",
  );
  return card(
    "Users",
    await pagedTable(columns, async (after) => (await ask(USERS, { after })).users, none),
  );
}

export function userView({ id: userId, parameters, signal }) {
  const tab = Object.hasOwn(TABS, parameters.get("tab")) ? parameters.get("tab") : "profile";
  const [body, tabs] = [h("div.stack"), h("nav.tabs", { "aria-label": "About this user" })];
  const agent = filter("agentId", "Agent", present, {
    placeholder: key.ids.agentId ?? "None in particular",
  });
  let leaving = new AbortController();
  function present() {
    leaving.abort();
    leaving = new AbortController();
    const agentId = agent.value;
    const entry = ([name, [label]]) =>
      h(
        "a",
        {
          href: href("users", userId, { tab: name, agentId }),
          "aria-current": name === tab && "page",
        },
        label,
      );
    fill(tabs, Object.entries(TABS).map(entry), link("memory", "", "Ask", { userId, agentId }));
    const place = { parameters, signal: AbortSignal.any([signal, leaving.signal]) };
    show(body, () => TABS[tab][1](key.within({ userId, agentId }), place));
  }
  present();
  agent.classList.replace("wide", "actions");
  const title = h(
    "div.title",
    null,
    link("memory", "", "Users"),
    muted("/"),
    h("h1", null, userId),
    agent,
  );
  return h("div.page", null, title, tabs, body);
}

async function profile(scope) {
  const entries = (await ask(PROFILE, { scope })).profile;
  const whose = scope.agentId
    ? ["What stands now, as the agent ", isolated(scope.agentId), " sees it."]
    : "What stands now, for every agent. Name an agent to add what only it was told.";
  const line = ({ text, source }) =>
    h("li", null, link("memory", source.id, text), muted(" · ", day(source.occurredAt)));
  const groups = [...Map.groupBy(entries, (each) => each.category)];
  return [
    h("p.muted", null, whose),
    groups.length
      ? h(
          "div.cards",
          null,
          groups.map(([category, each]) =>
            card(`${words(category)}s`, h("ul.lines", null, each.map(line))),
          ),
        )
      : empty("Nothing stands", "No instruction, limit, taste or attribute is known."),
  ];
}
