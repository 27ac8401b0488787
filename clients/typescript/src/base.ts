/** A client's connection and scope, and the calls that any operation goes through. */

import type { PageInfoFragment, ScopeInput } from "./generated.js";
import { type Subscription, subscribe } from "./subscriptions.js";
import { type ConnectionOptions, type Operation, Transport } from "./transport.js";

const IDS = ["userId", "agentId", "workflowId", "threadId", "runId", "haiId", "groupId"];

export type ClientOptions = ConnectionOptions & ScopeInput;

/** An operation's variables, less those that the client or its other parameters give. */
export type Options<O, Given extends string = never> =
  O extends Operation<unknown, infer Variables> ? Omit<Variables, Given | "scope"> : never;

export interface Page<T> {
  nodes: T[];
  pageInfo: PageInfoFragment;
  /** It is there if the list was asked for with `count`. */
  totalCount?: number;
}

export class BaseClient {
  readonly scope: Readonly<ScopeInput>;
  protected readonly transport: Transport;
  readonly #connection: ConnectionOptions;

  constructor({ url, key, retries, timeoutMs, fetch, ...scope }: ClientOptions = {}) {
    const unknown = Object.keys(scope).find((name) => !IDS.includes(name));
    if (unknown) throw new TypeError(`${unknown} is not one of ${IDS.join(", ")}`);
    this.scope = scope;
    this.#connection = { url, key, retries, timeoutMs, fetch };
    this.transport = new Transport(this.#connection);
  }

  /** The same connection, with these ids laid over the scope. A null takes an id away. */
  within(ids: ScopeInput): this {
    const given = Object.entries(ids).filter(([, id]) => id !== undefined);
    const Same = this.constructor as new (options: ClientOptions) => this;
    return new Same({ ...this.scope, ...Object.fromEntries(given), ...this.#connection });
  }

  /** The nodes of all pages, as in `client.each((page) => client.runs({ status, ...page }))`. */
  async *each<T>(list: (page: { after: string | null }) => Promise<Page<T>>): AsyncGenerator<T> {
    for (let after: string | null = null; ; ) {
      const { nodes, pageInfo }: Page<T> = await list({ after });
      yield* nodes;
      if (!pageInfo.hasNextPage) return;
      after = pageInfo.endCursor;
    }
  }

  /** Any query or mutation. Gives its `data`. */
  graphql<Data = Record<string, unknown>>(query: string, variables: object = {}): Promise<Data> {
    return this.transport.send(query, variables, !/\bmutation\b/.test(query)) as Promise<Data>;
  }

  /** Any subscription. Gives each event's `data`. */
  subscribe<Data = Record<string, unknown>>(
    query: string,
    variables: object = {},
  ): Promise<Subscription<Data>> {
    return subscribe(this.transport, query, variables, (data: Data) => data);
  }

  /** The value of the operation's one field. */
  protected async call<Data extends object, Variables>(
    { text }: Operation<Data, Variables>,
    variables: NoInfer<Variables>,
    { isIdempotent = !/(^|})mutation\b/.test(text) } = {},
  ): Promise<Data[keyof Data]> {
    return Object.values((await this.transport.send(text, variables, isIdempotent)) as Data)[0];
  }

  /** For an argument that must be left out when the client has no scope. */
  protected get scopeIfAny(): ScopeInput | undefined {
    return Object.values(this.scope).some((id) => id != null) ? this.scope : undefined;
  }
}

export const IDEMPOTENT = { isIdempotent: true };
