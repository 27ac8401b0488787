// A question's prompt, and why each memory is in it or not.
import { ask } from "../api.js";
import { card, empty, h, link, muted, said } from "../dom.js";
import { day, shortened, words } from "../format.js";
import { changes, LISTED } from "./lists.js";
import { blockCard, joined, profileCard } from "./prompt.js";
import { signalBars } from "./signals.js";

const LEFT_OUT = 4;
const LOOKED_UP = 3;
const ASKING = "$scope: ScopeInput!, $query: String!, $budget: BudgetInput, $profileChars: Int!";
const ASKED = "scope: $scope, query: $query, budget: $budget, profileChars: $profileChars";
const BLOCK = `query(${ASKING}) {
  context(${ASKED}, countAccess: false) { text profile omitted
    items { text line reason continued score signals memory { ${LISTED} } } }
  search(scope: $scope, query: $query) { memory { ${LISTED} } } }`;
const BY_ID = `query($id: ID!) { memory(id: $id) { ${LISTED} } }`;
const BY_WORDS = `query($scope: ScopeInput!, $words: String!) {
  memoryIds(scope: $scope, words: $words, first: ${LOOKED_UP}) }`;
const WHY = `query(${ASKING}, $id: ID!) {
  explain(${ASKED}, memoryId: $id) { outcome detail rank score signals } }`;
const SHOWN = {
  STANDING: "It is a pin, an instruction or a limit, so it is in every block.",
  MATCH: "It bears on the message.",
  REPLACEMENT: "It is what is true now, for a match that is out of date.",
};

/** `wanted` is the id, or some words, of a memory to explain as well. */
export async function answer(request, wanted) {
  const [{ context, search }, lookedUp, profile] = await Promise.all([
    ask(BLOCK, request),
    wanted ? lookUp(request, wanted) : [],
    request.profileChars > 0 && profileCard(request),
  ]);
  const { userId, agentId, groupId } = request.scope;
  const browse =
    userId && link("users", userId, `Browse all that is known of ${userId}`, { agentId, groupId });
  if (!search.length && !context.text && !context.profile && !lookedUp.length) {
    return empty(
      "This scope has no memories",
      "Ids match exactly. A memory is seen only with every id that it has. ",
      browse,
    );
  }
  const items = joined(context.items).map((item) => ({
    ...item,
    outcome: item.reason,
    detail: SHOWN[item.reason],
  }));
  const nearest = search
    .map((hit) => hit.memory)
    .filter(({ id }) => !items.some((item) => item.memory.id === id));
  const others = await explained(request, nearest.slice(0, LEFT_OUT));
  const scored = [...items, ...others, ...lookedUp].filter(hasOwnScore);
  const widest = Math.max(...scored.flatMap((each) => Object.values(each.signals).map(Math.abs)));
  const list = (entries) =>
    entries.length > 0 &&
    h(
      "ol.hits",
      null,
      entries.map((each) => entry(each, widest)),
    );
  const absent = "No memory has that id or all those words, or your key does not reach it.";
  return [
    wanted && card("What you asked about", list(lookedUp) || absent),
    h("div.cards", null, profile, blockCard(context, request.budget, browse)),
    items.length > 0 && card("Why each is in the block", list(items)),
    others.length > 0 && card("The nearest that the block left out", list(others)),
  ];
}

/** An expired memory cannot be read, but can still be explained. */
async function lookUp(request, wanted) {
  const isId = /^mem-[\da-f]+$/.test(wanted);
  const ids = isId
    ? [wanted]
    : (await ask(BY_WORDS, { scope: request.scope, words: wanted })).memoryIds;
  const read = async (id) =>
    (await ask(BY_ID, { id })).memory ?? {
      id,
      text: "Its words are no longer shown.",
      isGone: true,
    };
  return explained(request, await Promise.all(ids.map(read)));
}

async function explained(request, memories) {
  const why = async (memory) => ({
    memory,
    ...(await ask(WHY, { ...request, id: memory.id })).explain,
  });
  return (await Promise.all(memories.map(why))).filter((each) => each.outcome);
}

/** A replacement is given the place, and so the score, of what it replaces. */
const hasOwnScore = ({ signals }) =>
  Object.keys(signals ?? {}).length > 0 && !("replacement" in signals);

function entry(each, widest) {
  const { text, outcome, detail, rank, score, signals, memory } = each;
  const isScored = hasOwnScore(each);
  const notes = [
    isScored && `Score ${score.toFixed(2)}`,
    isScored && rank && `candidate ${rank}`,
    memory.name ?? memory.kind,
    day(memory.occurredAt),
  ];
  const tone = outcome === "SHOWN" || outcome in SHOWN ? "good" : "idle";
  const about = h(
    "div.stack",
    null,
    said(text ?? shortened(memory.text, 300)),
    h("div", null, h(`span.badge.${tone}`, null, words(outcome)), " ", detail),
    changes(memory),
    h(
      "div",
      null,
      muted(notes.filter(Boolean).map((note) => [note, " · "])),
      !memory.isGone && link("memory", memory.id, "Open"),
    ),
  );
  return h(
    "li",
    null,
    about,
    isScored ? signalBars(signals, widest) : muted("It has no score of its own."),
  );
}
