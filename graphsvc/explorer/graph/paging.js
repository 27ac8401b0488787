// An expansion adds a few neighbours at a time.
import { ask } from "../api.js";

export const STEP = 8;

/** One more page of the one connection in a selection. The node keeps the cursor. */
export async function nextPage(node, declared, selection, variables) {
  if (node.paging?.hasNextPage === false) return [];
  const after = node.paging?.endCursor;
  const data = await ask(`query(${declared}, $after: String) { ${selection} }`, {
    ...variables,
    after,
  });
  const [page] = Object.values(data);
  node.paging = page.pageInfo;
  return page.nodes;
}
