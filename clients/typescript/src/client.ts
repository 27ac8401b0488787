/** The whole client, which adds API keys to the rest. */

import type { Options } from "./base.js";
import * as api from "./generated.js";
import { RunClient } from "./runs.js";

/** Operations that need a scope use the client's own. */
export class Client extends RunClient {
  currentKey() {
    return this.call(api.CurrentKey, {});
  }

  /** It is limited to the client's scope, if the client has one. */
  createApiKey(name: string, role: api.Role, { expiresAt }: { expiresAt?: string | Date } = {}) {
    return this.call(api.CreateApiKey, { name, role, expiresAt, scope: this.scopeIfAny });
  }

  /** Oldest first, revoked and expired ones too. */
  apiKeys(options: Options<typeof api.ApiKeys> = {}) {
    return this.call(api.ApiKeys, options);
  }

  revokeApiKey(id: string) {
    return this.call(api.RevokeApiKey, { id });
  }
}
