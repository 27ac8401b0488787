// tests/e2e/test_typescript_client.py installs the packed client beside these files, and runs them
// against a service at GRAPHSVC_URL whose admin key is GRAPHSVC_KEY.

import { randomUUID } from "node:crypto";
import { Client } from "graphsvc-client";

/** A client for a new user and agent, which both have this id. */
export function fresh(options: ConstructorParameters<typeof Client>[0] = {}) {
  const id = randomUUID();
  return { id, client: new Client({ userId: id, agentId: id, ...options }) };
}

export async function all<T>(items: AsyncIterable<T>): Promise<T[]> {
  const found = [];
  for await (const each of items) found.push(each);
  return found;
}
