// Forgetting a memory or an entity, after a preview of all that will go.
import { ask } from "../api.js";
import { confirmed } from "../controls.js";
import { h, muted, said } from "../dom.js";
import { count, shortened } from "../format.js";
import { key } from "../key.js";

const PREVIEW =
  "query($id: ID!) { forgetPreview(ids: [$id]) { memory { text kind } remainingText } }";
const FORGET = "mutation($id: ID!) { forget(ids: [$id]) }";
const FORGET_ENTITY = `mutation($id: ID!, $dryRun: Boolean!, $only: [ID!]) {
  forgetEntity(id: $id, dryRun: $dryRun, only: $only) { id text kind } }`;
const REMAINS = "query($id: ID!) { entityRemains(id: $id) { kind id } }";
const FINAL = { verb: "Forget for good", danger: true };

export function forgetButton(id, onForgotten) {
  return confirmed("Forget…", {
    ...FINAL,
    title: "Forget this memory?",
    async prepare() {
      const effects = (await ask(PREVIEW, { id })).forgetPreview;
      const cut = effects.filter((each) => each.remainingText);
      const line = (each) =>
        h(
          "li",
          null,
          said(shortened(each.memory.text, 240)),
          muted("becomes"),
          said(shortened(each.remainingText, 240)),
        );
      return [
        erased(effects.filter((each) => !each.remainingText).map((each) => each.memory)),
        cut.length > 0 && [
          h("h3", null, `${count(cut.length, "turn")} will be cut`),
          h("ul.lines", null, cut.map(line)),
        ],
      ];
    },
    work: () => ask(FORGET, { id }).then(onForgotten),
  });
}

export function forgetEntityButton({ id, name }) {
  if (!key.mayWrite) return;
  let only = [];
  return confirmed("Forget…", {
    ...FINAL,
    title: `Forget all about ${name}?`,
    async prepare() {
      const memories = (await ask(FORGET_ENTITY, { id, dryRun: true })).forgetEntity;
      const left = (await ask(REMAINS, { id })).entityRemains;
      only = memories.map((each) => each.id);
      const line = (each) => h("li", null, h("code", null, each.id), muted(each.kind));
      return [
        erased(memories),
        left.length > 0 && [
          h("h3", null, "These also have the name, and will stay"),
          h("ul.lines", null, left.map(line)),
        ],
      ];
    },
    // Much of the graph may have gone with it, so the view is read again.
    work: () =>
      ask(FORGET_ENTITY, { id, dryRun: false, only }).then(() =>
        dispatchEvent(new Event("hashchange")),
      ),
  });
}

function erased(memories) {
  const line = ({ text, kind }) => h("li", null, said(shortened(text, 240)), muted(kind));
  return [
    h("h3", null, `${count(memories.length, "memory", "memories")} will be erased`),
    h("ul.lines", null, memories.map(line)),
    muted("Anything that only these had superseded is current again."),
  ];
}
