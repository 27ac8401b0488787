// Each subject's statements in the order of time, with the links between them to confirm or remove.
import { ask } from "../api.js";
import { confirmed, filter, show } from "../controls.js";
import { card, empty, h, isolated, link, muted, said } from "../dom.js";
import { badge, between, day, shortened } from "../format.js";
import { key } from "../key.js";
import { SCOPE, verbOf } from "./lists.js";

const MOST_LINKS = 200;
const MOST_STATEMENTS = 100;
const SAID = `id text derived role occurredAt supersededAt sharedBy ${SCOPE}`;
const SUBJECTS = `query($scope: ScopeInput!, $reach: Reach!) {
  entities(scope: $scope, reach: $reach, first: 200) { nodes { name } } }`;
const LINKS = `query($scope: ScopeInput!, $reach: Reach!) { revisions(scope: $scope, reach: $reach, first: ${MOST_LINKS}) {
  id kind certain confirmed text newerText memory { ${SAID} } newer { ${SAID} } } }`;
const ABOUT = `query($scope: ScopeInput!, $reach: Reach!, $name: String!) { entities(scope: $scope, reach: $reach, name: $name) {
  nodes { memories(first: ${MOST_STATEMENTS}) { nodes { ${SAID} } } } } }`;
const VERDICTS = {
  Confirm: "mutation($id: ID!) { confirmRevision(id: $id) }",
  Remove: "mutation($id: ID!) { removeRevision(id: $id) }",
};

export async function story(asking) {
  const { entities } = await ask(SUBJECTS, asking);
  const names = new Set(entities.nodes.map(({ name }) => name).filter((name) => name !== "user"));
  const options = [["", "All changes"], ...[...names].map((name) => [name, name])];
  const subject = filter("subject", "Subject", () => show(body, read), { options });
  const body = h("div.stack");
  async function read() {
    const { revisions: links } = await ask(LINKS, asking);
    const stories = subject.value ? [await storyOf(subject.value, asking, links)] : chains(links);
    const onVerdict = () => show(body, read, { dims: true });
    const cards = stories.map((each) => card(each.title, timeline(each, onVerdict)));
    if (!cards.length) return empty("Nothing has changed", "Pick a subject to see what was said.");
    const cut =
      links.length === MOST_LINKS && muted(`Only the latest ${MOST_LINKS} links are read.`);
    return [h("div.cards", null, cards), cut];
  }
  show(body, read);
  const hint = muted("A link is the service's guess, until someone confirms it.");
  return [h("div.row", null, subject, hint), body];
}

const endsOf = (link) => [
  { memory: link.memory, text: link.text },
  { memory: link.newer, text: link.newerText },
];
const nameOf = ({ memory, text }) => `${memory.id} ${text}`;
const oldestFirst = (a, b) =>
  between(b.memory.occurredAt, a.memory.occurredAt) || a.memory.id.localeCompare(b.memory.id);

/** The statements that links join are of one subject. The one that changed last comes first. */
function chains(links) {
  let found = [];
  for (const link of links.toReversed()) {
    const ends = endsOf(link).map((each) => [nameOf(each), each]);
    const joined = found.filter(({ statements }) => ends.some(([name]) => statements.has(name)));
    const statements = new Map([...joined.flatMap((each) => [...each.statements]), ...ends]);
    const chain = { statements, links: [...joined.flatMap((each) => each.links), link] };
    found = [chain, ...found.filter((each) => !joined.includes(each))];
  }
  return found.map(({ statements, links }) => {
    const ordered = [...statements.values()].sort(oldestFirst);
    return { title: shortened(ordered.at(-1).text, 60), statements: ordered, links };
  });
}

/** With the statements at the other end of each link, which may not name the subject. */
async function storyOf(name, asking, every) {
  const { nodes } = (await ask(ABOUT, { ...asking, name })).entities;
  const own = nodes
    .flatMap((entity) => entity.memories.nodes)
    .filter((memory) => !memory.derived && memory.role !== "assistant");
  const ids = new Set(own.map(({ id }) => id));
  const links = every.filter((each) => ids.has(each.memory.id) || ids.has(each.newer.id));
  const memories = [...own, ...links.flatMap((each) => [each.memory, each.newer])];
  const byId = new Map(memories.map((memory) => [memory.id, { memory, text: memory.text }]));
  return { title: name, statements: [...byId.values()].sort(oldestFirst), links };
}

function timeline({ statements, links }, onVerdict) {
  function entry({ memory, text }) {
    const made = links.filter(
      (each) => each.newer.id === memory.id && text.includes(each.newerText),
    );
    const isPast =
      memory.supersededAt ||
      links.some(
        (each) =>
          each.memory.id === memory.id &&
          each.text === text &&
          each.certain &&
          each.kind !== "ADDS",
      );
    const words = [
      link("memory", memory.id, shortened(text, 240)),
      " ",
      isPast && badge("CHANGED"),
    ];
    const changes = made.map((each) => change(each, each.newerText !== text, onVerdict));
    return h(
      `li.${isPast ? "idle" : "good"}`,
      null,
      day(memory.occurredAt),
      h("div", null, h("p", null, words), changes),
    );
  }
  return h("ol.timeline.story", null, statements.map(entry));
}

/** One that `isOfPart` comes from one statement of the words above it. */
function change(link, isOfPart, onVerdict) {
  const effects = {
    Confirm:
      link.kind === "ADDS"
        ? "Both statements stay current."
        : "All of the earlier statement leaves the profile, even if it is a safety limit, and its lines say that it has changed.",
    Remove: "Both statements stay. If the link had retired the earlier, that is current again.",
  };
  const button = (verb) =>
    confirmed(`${verb}…`, {
      title: `${verb} this link?`,
      verb,
      prepare: () => [
        said(link.newerText),
        muted(verbOf(link)),
        said(link.text),
        muted(effects[verb]),
      ],
      work: () => ask(VERDICTS[verb], { id: link.id }).then(onVerdict),
    });
  const mayJudge = key.mayChange(link.memory) && key.mayChange(link.newer);
  return h(
    "div.row.change",
    null,
    h(
      "span",
      null,
      isOfPart && ["“", isolated(link.newerText), "” · "],
      muted(verbOf(link), ": "),
      isolated(shortened(link.text, 120)),
    ),
    link.confirmed && h("span.badge.good", null, "Confirmed"),
    mayJudge && [!link.confirmed && button("Confirm"), button("Remove")],
  );
}
