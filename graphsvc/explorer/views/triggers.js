// The list of triggers. It is searched and sorted here, since the API lists them only by age.
import { ask, askAll, PAGE } from "../api.js";
import { filter, show } from "../controls.js";
import { card, empty, h, isolated, link, muted } from "../dom.js";
import { badge, count, firesOn, outcomes, time, tone, words } from "../format.js";
import { followRuns } from "../live.js";
import { ranked } from "../search.js";
import { pagedTable } from "../table.js";
import { scheduleBox } from "./schedule.js";

const PAGE_SIZE = 25;
const TYPES = ["SCHEDULE", "WEBHOOK", "EVENT", "MANUAL"];
const STATS = "stats { runs successes errors cancelled stopped }";
const TRIGGERS = `query($after: String) { triggers(first: 500, after: $after) { ${PAGE} nodes {
  id name type event enabled userId nextFireAt workflow { id name } schedule { description timezone } ${STATS} } } }`;

const nameOf = (trigger) => trigger.name ?? trigger.workflow.name;
const failureRate = ({ stats }) => stats.errors / (stats.errors + stats.successes || 1);
const nextFire = (trigger) => Date.parse(trigger.nextFireAt) || Number.MAX_VALUE;
const ORDERS = {
  "": ["Default", () => 0],
  name: ["Name", (a, b) => nameOf(a).localeCompare(nameOf(b), "en", { numeric: true })],
  failing: ["Most failing", (a, b) => failureRate(b) - failureRate(a)],
  runs: ["Most runs", (a, b) => b.stats.runs - a.stats.runs],
  next: ["Next to fire", (a, b) => nextFire(a) - nextFire(b)],
};
const COLUMNS = {
  Trigger: (each) => [
    link("triggers", each.id, nameOf(each)),
    h("div.muted", null, firesOn(each), each.userId && [" · for ", isolated(each.userId)]),
  ],
  "Success rate": ({ stats }) => rate(stats),
  "Latest runs": ({ latest, stats }) => [
    marks(latest),
    muted(`${stats.runs.toLocaleString()} in all`),
    stats.stopped > 0 && h("p.bad", null, `${count(stats.stopped, "chain")} stopped`),
  ],
  "Next fire": (each) =>
    each.enabled ? (time(each.nextFireAt, each.schedule?.timezone) ?? "–") : badge("PAUSED"),
};

export function triggersView({ signal }) {
  const list = h("div");
  let all;
  const search = filter("search", "Search", present, {
    placeholder: "A name, an id or a schedule",
  });
  const type = filter("type", "Type", present, {
    options: [["", "Any"], ...TYPES.map((each) => [each, words(each)])],
  });
  const order = filter("order", "Order", present, {
    options: Object.entries(ORDERS).map(([name, [label]]) => [name, label]),
  });
  function present() {
    show(list, async () => {
      all ??= await askAll(TRIGGERS, {}, signal);
      const typed = all.filter((each) => ["", each.type].includes(type.value));
      const found = ranked(typed, search.value, wordingOf).toSorted(ORDERS[order.value][1]);
      const none = all.length
        ? empty("Nothing matches", "Shorten the search, or clear a filter.")
        : empty("No triggers yet", h("code", null, "createTrigger"), " makes one.");
      return pagedTable(COLUMNS, (start) => pageOf(found, start ?? 0), none);
    });
  }
  function refresh() {
    all = null;
    present();
  }
  present();
  followRuns(signal, () => list.firstChild?.refresh?.());
  const tools = h(
    "div.row",
    null,
    search,
    type,
    order,
    h("button", { onclick: refresh }, "Refresh"),
  );
  return h(
    "div.page",
    null,
    h("h1", null, "Triggers"),
    h("div.split", null, card("All triggers", tools, list), scheduleBox()),
  );
}

const wordingOf = (each) => ({
  name: nameOf(each),
  texts: [each.workflow.name, firesOn(each)],
  ids: [each.id, each.workflow.id, each.userId ?? ""],
});

/** Only the triggers on show have their latest runs read, and their counts with those. */
async function pageOf(triggers, start) {
  const shown = triggers.slice(start, start + PAGE_SIZE);
  const declared = shown.map((_, at) => `$t${at}: ID!`);
  const fields = shown.map(
    (_, at) => `t${at}: trigger(id: $t${at}) { ${STATS} runs(first: 12) { nodes { status } } }`,
  );
  const ids = Object.fromEntries(shown.map((each, at) => [`t${at}`, each.id]));
  const data = shown.length ? await ask(`query(${declared}) { ${fields} }`, ids) : {};
  const nodes = shown.flatMap((each, at) => {
    const now = data[`t${at}`];
    return now ? { ...each, stats: now.stats, latest: now.runs.nodes.toReversed() } : [];
  });
  const end = start + PAGE_SIZE;
  return { nodes, pageInfo: { hasNextPage: end < triggers.length, endCursor: end } };
}

function rate(stats) {
  const { rate, detail } = outcomes(stats);
  if (!rate) return muted("–");
  const shares = { good: stats.successes, bad: stats.errors, idle: stats.cancelled };
  const parts = Object.entries(shares).map(
    ([name, size]) => size > 0 && h(`span.${name}`, { style: { flexGrow: size } }),
  );
  return [
    h("span.rate", { title: detail }, parts),
    rate,
    stats.cancelled > 0 && h("div.muted", null, `${stats.cancelled} cancelled`),
  ];
}

function marks(runs) {
  const label = runs.map((run) => words(run.status)).join(", ");
  const each = runs.map((run) => h(`span.${tone(run.status)}`, { title: words(run.status) }));
  return runs.length > 0 && h("span.history", { role: "img", "aria-label": label }, each);
}
