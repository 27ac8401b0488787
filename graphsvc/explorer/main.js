// Shows the view that the address names: #/view, #/view/id or #/view?parameters.
import { consoleView } from "./views/console.js";
import { empty, fill, h, show } from "./dom.js";
import { graphView } from "./graph/graph.js";
import { memoryView } from "./views/memory.js";
import { runView } from "./views/run.js";
import { runsView } from "./views/runs.js";
import { triggersView, triggerView } from "./views/triggers.js";

const VIEWS = new Map([
  ["graph", graphView],
  ["triggers", (place) => (place.id ? triggerView : triggersView)(place)],
  ["runs", (place) => (place.id ? runView : runsView)(place)],
  ["memory", memoryView],
  ["console", consoleView],
]);
const main = document.querySelector("main");
let leaving = new AbortController();

function route() {
  const [, name, id, query] = location.hash.match(/^#?\/?([^/?]*)\/?([^?]*)\??(.*)$/s);
  const view =
    VIEWS.get(name || "graph") ?? (() => empty("There is no such page", "Pick a view above."));
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  document.title = "graphsvc";
  for (const tab of document.querySelectorAll("header nav a")) {
    tab.ariaCurrent = tab.hash === `#/${name || "graph"}` ? "page" : null;
    if (tab.ariaCurrent) document.title = `${tab.textContent} · graphsvc`;
  }
  fill(main, h("p.empty", null, "Loading…"));
  show(main, () =>
    view({ id: decodeURIComponent(id), parameters: new URLSearchParams(query), signal }),
  );
}

addEventListener("hashchange", () => {
  route();
  main.focus();
});
route();
