// One memory: what it is tied to, and editing, pinning and forgetting it.
import { ask } from "../api.js";
import { action, confirmed, show } from "../controls.js";
import { card, empty, facts, field, fill, h, json, link, muted, said } from "../dom.js";
import { day, shortened, time, words } from "../format.js";
import { key } from "../key.js";
import { forgetButton } from "./forgetting.js";
import { changes, LISTED, marks } from "./lists.js";
import { pinReport, standingLines } from "./pinning.js";

const MEMORY = `query($id: ID!) { memory(id: $id) { ${LISTED} maskedText layer derived metadata expiresAt externalId
  accessCount version entities { name } sources { id text occurredAt } history { id text occurredAt } } }`;
const UPDATE = `mutation($id: ID!, $text: String, $pinned: Boolean, $version: Int) {
  updateMemory(id: $id, text: $text, pinned: $pinned, expectedVersion: $version) { id } }`;

export async function memoryView({ id }) {
  const [body, trouble] = [h("div.stack"), h("div")];
  let memory;
  /** The page is read again after a conflict too, so that it shows the other change. */
  async function update(changed) {
    const before = changed.pinned && (await standingLines(memory));
    try {
      await ask(UPDATE, { id, version: memory.version, ...changed });
    } catch (error) {
      if (error.code === "CONFLICT") await show(body, read, { dims: true });
      throw Object.assign(error, { current: error.code === "CONFLICT" && memory?.text });
    }
    await show(body, () => read(before), { dims: true });
  }
  async function read(linesBeforePin) {
    ({ memory } = await ask(MEMORY, { id }));
    if (!memory)
      return empty(
        "There is no such memory",
        "It was forgotten or has expired, or your key does not reach it.",
      );
    const { userId } = memory.scope;
    const back = userId && link("users", userId, `Back to ${userId}`, { tab: "memories" });
    const onForgotten = () => fill(body, empty("It has been forgotten", back));
    const buttons = [editButtons(memory, update, trouble), forgetButton(id, onForgotten)];
    const pin = memory.pinned && (await pinReport(memory, linesBeforePin));
    return page(memory, key.mayChange(memory) && buttons, pin);
  }
  return h("div.page", null, trouble, fill(body, await read()));
}

function page(memory, buttons, pin) {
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
    Group: scope.groupId && link("groups", scope.groupId),
    "Shared by": memory.sharedBy && link("users", memory.sharedBy),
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
  const why = link("memory", "", "Ask a question, and see why this is in its prompt or not", {
    ...key.within(scope),
    memoryId: id,
  });
  const back = userId && [link("users", userId, userId, { tab: "memories" }), muted("/")];
  const text = card("Text", said(memory.text), changes({ ...memory, source: null }), why);
  const left = h(
    "div.stack",
    null,
    pin,
    text,
    list("Drawn from", memory.sources),
    list(memory.name ? "Earlier versions" : "What came before it", memory.history),
  );
  return [
    h(
      "div.title",
      null,
      back,
      h("h1", null, memory.name ?? "Memory"),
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
  const note = h("div");
  const edit = confirmed("Edit…", {
    title: "Edit this memory",
    verb: "Save",
    prepare: () => [
      field("Text", h("textarea", { name: "text", rows: 6, dir: "auto" }, text)),
      fill(note, muted("Its present text is kept in its history.")),
    ],
    work: (changed) =>
      update(changed).catch((error) => {
        if (error.current)
          fill(
            note,
            muted("It now reads as below. Saving again replaces that."),
            said(error.current),
          );
        throw error;
      }),
  });
  const pin = action(pinned ? "Unpin" : "Pin", trouble, () => update({ pinned: !pinned }));
  return [!derived && edit, !(derived && kind === "fact") && pin];
}
