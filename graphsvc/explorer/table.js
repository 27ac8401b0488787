// A table that grows by a page at a time, and has as many rows again after Back.
import { keepState } from "./address.js";
import { action } from "./controls.js";
import { fill, h, patch } from "./dom.js";

/** `load` takes a cursor, and gives a connection. The table's `refresh` reads its rows again. */
export async function pagedTable(columns, load, ifEmpty) {
  const names = Object.keys(columns);
  const place = `${names[0]} ${location.hash}`;
  const [element, body, trouble] = [h("div.stack"), h("tbody"), h("div")];
  const head = names.map((name) => h("th", { scope: "col" }, name));
  const table = h("table", null, h("thead", null, h("tr", null, head)), body);
  const more = action("Show more", trouble, () => inTurn(showMore));
  const foot = h("div.row", null, more);
  const cell = (node, name) => h("td", { "data-name": name }, h("div", null, columns[name](node)));
  const row = (node) =>
    h(
      "tr",
      null,
      names.map((name) => cell(node, name)),
    );
  let shown = { nodes: [] };
  let queue = Promise.resolve();

  function inTurn(work) {
    queue = queue.then(work, work);
    return queue;
  }
  async function read(wanted, earlier = { nodes: [] }) {
    let { nodes, pageInfo } = earlier;
    do {
      const page = await load(pageInfo?.endCursor ?? null);
      [nodes, pageInfo] = [[...nodes, ...page.nodes], page.pageInfo];
    } while (pageInfo?.hasNextPage && nodes.length < wanted);
    shown = { nodes, pageInfo };
    patch(body, nodes.map(row));
    foot.hidden = !pageInfo?.hasNextPage;
    if (!nodes.length) fill(element, ifEmpty);
    else if (table.parentNode !== element) fill(element, table, trouble, foot);
  }
  async function showMore() {
    const [before, hadFocus] = [shown.nodes.length, document.activeElement === more];
    if (!shown.pageInfo?.hasNextPage) return;
    await read(0, shown);
    if (hadFocus) body.rows[before]?.querySelector("a")?.focus();
    if (element.isConnected)
      keepState({ rows: { ...history.state?.rows, [place]: shown.nodes.length } });
  }
  await read(history.state?.rows?.[place] ?? 0);
  return Object.assign(element, { refresh: () => inTurn(() => read(shown.nodes.length)) });
}
