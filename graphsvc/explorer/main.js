// Shows the view that the address names.
import { currentPlace, keepState, restoreScroll } from "./address.js";
import { ask } from "./api.js";
import { show } from "./controls.js";
import { empty, h } from "./dom.js";
import { graphView } from "./graph/workflows.js";
import { askForKey, key } from "./key.js";
import { askView } from "./memory/ask.js";
import { memoryView } from "./memory/memory.js";
import { ownerView } from "./memory/owner.js";
import { consoleView } from "./views/console.js";
import { inboxView } from "./views/inbox.js";
import { runView } from "./views/run.js";
import { runsView } from "./views/runs.js";
import { triggerView } from "./views/trigger.js";
import { triggersView } from "./views/triggers.js";

// By the name in the address: the tab, the view with no id, and the view with one.
const VIEWS = new Map([
  ["graph", ["graph", graphView, graphView]],
  ["triggers", ["triggers", triggersView, triggerView]],
  ["runs", ["runs", runsView, runView]],
  ["memory", ["memory", askView, memoryView]],
  ["users", ["memory", askView, ownerView]],
  ["groups", ["memory", askView, ownerView]],
  ["inbox", ["inbox", inboxView, inboxView]],
  ["console", ["console", consoleView, consoleView]],
]);
const KEY =
  "{ currentKey { role scope { userId agentId workflowId threadId runId haiId groupId } } }";
const main = document.querySelector("main");
let leaving = new AbortController();

function route() {
  leave();
  const { signal } = (leaving = new AbortController());
  show(main, async () => {
    const place = currentPlace();
    const [tab, ...views] = VIEWS.get(place.name) ?? [];
    markTab(tab);
    key.describe((await ask(KEY)).currentKey);
    const view = views[place.id ? 1 : 0];
    if (signal.aborted) return;
    return view ? view({ ...place, signal }) : empty("There is no such page", "Pick a view above.");
  });
  restoreScroll(signal);
}

function leave() {
  leaving.abort();
  for (const each of document.querySelectorAll("dialog.confirm")) each.close();
}

function markTab(name) {
  document.title = "graphsvc";
  for (const tab of document.querySelectorAll("header nav a")) {
    tab.ariaCurrent = tab.hash === `#/${name}` ? "page" : null;
    if (tab.ariaCurrent) document.title = `${tab.textContent} · graphsvc`;
  }
}

/** What the last key showed is taken away first, and a new key starts the view afresh. */
async function replaceKey() {
  leave();
  const again = h("button", { onclick: replaceKey }, "Enter a key");
  show(main, () => empty("Nothing is shown without a key", again));
  if (await askForKey()) route();
}

addEventListener("keylost", replaceKey);
addEventListener("hashchange", () => {
  route();
  main.focus({ preventScroll: true });
});
// The browser would restore the scroll before the view has any rows.
history.scrollRestoration = "manual";
addEventListener("click", ({ target }) => target.closest("a") && keepState({ scroll: scrollY }));
route();
