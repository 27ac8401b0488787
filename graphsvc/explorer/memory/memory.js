// One memory: what it is tied to, and editing, pinning and forgetting it.
import { ask } from "../api.js";
import { action, confirmed, show } from "../controls.js";
import { card, empty, facts, field, fill, h, json, link, muted, said } from "../dom.js";
import { day, shortened, time, words } from "../format.js";
import { key } from "../key.js";
import { forgetButton } from "./forgetting.js";
import { changes, LISTED, marks } from "./lists.js";

const MEMORY = `query($id: ID!) { memory(id: $id) { ${LISTED} layer derived metadata expiresAt externalId accessCount version
  scope { userId agentId workflowId threadId runId haiId groupId } entities { name }
  sources { id text occurredAt } history { id text occurredAt } } }`;
const UPDATE =
  `mutation($id: ID!, $text: String, $pinned: Boolean, $version: Int) {
  updateMemory(id: $id, text: $text, pinned: $pinned, expectedVersion: $version) { id } }`;

export async function memoryView({ id }) {
  const [body, trouble] = [h("div.stack"), h("div")];
  let version;
  async function update(changed) {
    await ask(UPDATE, { id, version, ...changed });
    await show(body, read, { dims: true });
  }
  async function read() {
    const { memory } = await ask(MEMORY, { id });
    if (!memory)
      return empty(
        "There is no such memory",
        "It was forgotten or has expired, or your key does not reach it.",
      );
    version = memory.version;
    const { userId } = memory.scope;
    const back = userId && link("users", userId, `Back to ${userId}`, { tab: "memories" });
    const onForgotten = () => fill(body, empty("It has been forgotten", back));
    // A key for a user and an agent can only read what that agent shares with all its users.
    const isOwn = !key.ids.userId || userId === key.ids.userId;
    return page(
      memory,
      key.mayWrite &&
        isOwn && [editButtons(memory, update, trouble), forgetButton(id, onForgotten)],
    );
  }
  return h("div.page", null, trouble, fill(body, await read()));
}

function page(memory, buttons) {
  const { id, scope } = memory;
  const { userId } = scope;
  const about = facts({
    Id: h("code", null, id),
    Kind: `${memory.kind}${memory.derived ? ", made by the service" : ""}`,
    Layer: words(memory.layer),
    "Said by": memory.speaker ?? memory.role,
    When: time(memory.occurredAt),
    Superseded: time(memory.supersededAt),
    Expires: time(memory.expiresAt),
    User: userId && link("users", userId),
    Agent: scope.agentId,
    Workflow: scope.workflowId,
    Run: scope.runId && link("runs", scope.runId),
    Mentions: memory.entities.map((each) => each.name).join(", "),
    "Times used": memory.accessCount,
    "External id": memory.externalId,
    Metadata: json(memory.metadata),
  });
  const list = (title, others) =>
    others.length > 0 && card(title, h("ul.lines", null, others.map(line)));
  const why = link("memory", "", "Ask a question, and see why this is in its block or not", {
    ...key.within(scope),
    memoryId: id,
  });
  const back = userId && [link("users", userId, userId, { tab: "memories" }), muted("/")];
  const text = card("Text", said(memory.text), changes(memory), why);
  const left = h(
    "div.stack",
    null,
    text,
    list("Drawn from", memory.sources),
    list("What came before it", memory.history),
  );
  return [
    h(
      "div.title",
      null,
      back,
      h("h1", null, "Memory"),
      marks(memory),
      h("div.row.actions", null, buttons),
    ),
    h("div.split", null, left, card("Details", about)),
  ];
}

/** An earlier version, whose id has a dot, is no memory of its own and has no page. */
function line({ id, text, occurredAt }) {
  if (id.includes(".")) return h("li", null, said(text), muted("An earlier wording"));
  return h("li", null, link("memory", id, shortened(text, 240)), muted(" · ", day(occurredAt)));
}

/** What the service drew from other memories follows those, and is not edited by itself. */
function editButtons({ text, kind, derived, pinned }, update, trouble) {
  const edit = confirmed("Edit…", {
    title: "Edit this memory",
    verb: "Save",
    prepare: () => [
      field("Text", h("textarea", { name: "text", rows: 6, dir: "auto" }, text)),
      muted("Its present text is kept in its history."),
    ],
    work: update,
  });
  const pin = action(pinned ? "Unpin" : "Pin", trouble, () => update({ pinned: !pinned }));
  return [!derived && edit, !(derived && kind === "fact") && pin];
}
