/** Storing, recalling, changing and erasing memories. */

import { BaseClient, IDEMPOTENT, type Options } from "./base.js";
import * as api from "./generated.js";

type Budgeted<O, Given extends string = never> = Options<O, Given | "query" | "budget"> &
  api.BudgetInput;
type Many<T> = (string | T | readonly (string | T)[])[];

export class MemoryClient extends BaseClient {
  /** What the agent should know for this turn. Its text is empty when nothing relevant is known. */
  async context(query: string, options: Budgeted<typeof api.Context> = {}) {
    return asText(await this.call(api.Context, this.#asking(query, options)));
  }

  /** The whole system block of the scope's agent, with its memory block in it. */
  async prompt(query: string, options: Budgeted<typeof api.Prompt> = {}) {
    return asText(await this.call(api.Prompt, this.#asking(query, options)));
  }

  /** Why the memory is, or is not, in the block for this message. */
  explain(query: string, memoryId: string, options: Budgeted<typeof api.Explain, "memoryId"> = {}) {
    return this.call(api.Explain, { ...this.#asking(query, options), memoryId });
  }

  /** The best matches, however weak. */
  search(query: string, options: Options<typeof api.Search, "query"> = {}) {
    return this.call(api.Search, { ...options, scope: this.scope, query });
  }

  /** The current instructions, limits, tastes and attributes. */
  profile() {
    return this.call(api.Profile, { scope: this.scope });
  }

  /** What lasts, as dated lines for a system prompt. It stays the same throughout a thread. */
  async profileBlock(options: Options<typeof api.ProfileBlock> = {}) {
    return asText(await this.call(api.ProfileBlock, { ...options, scope: this.scope }));
  }

  remember(...given: Many<api.MemoryInput>) {
    const memories = given.flat().map((each) => (typeof each === "string" ? { text: each } : each));
    // A known text is not stored again, unless a later one of its batch has superseded it.
    const isIdempotent = memories.length === 1;
    return this.call(api.Remember, { scope: this.scope, memories }, { isIdempotent });
  }

  /** A plain string is the user's turn. One with no `externalId` gets a new one. */
  recordTurns(...given: Many<api.TurnInput>) {
    return this.#record(given, false);
  }

  /** As `recordTurns`, and what the user says of all their work also reaches their other agents. */
  recordAndGeneralize(...given: Many<api.TurnInput>) {
    return this.#record(given, true);
  }

  /** Stores those of another store's memories that are new or have changed, and counts them. */
  importMemories(memories: api.ImportedMemoryInput[]) {
    return this.call(api.ImportMemories, { scope: this.scope, memories }, IDEMPOTENT);
  }

  #record(given: Many<api.TurnInput>, generalize: boolean) {
    const turns = given
      .flat()
      .map((each): api.TurnInput => (typeof each === "string" ? { text: each } : each))
      .map((turn) => ({ ...turn, externalId: turn.externalId ?? randomId() }));
    return this.call(api.RecordTurns, { scope: this.scope, turns, generalize }, IDEMPOTENT);
  }

  /** With its entities, sources and history. */
  memory(id: string) {
    return this.call(api.Memory, { id });
  }

  /** The memory's earlier versions, and what it superseded, the latest first. */
  async history(id: string) {
    return (await this.memory(id))?.history ?? [];
  }

  /** One page of all within the scope, newest first. */
  memories(options: Options<typeof api.Memories> = {}) {
    return this.call(api.Memories, { ...options, scope: this.scope });
  }

  /** For `explain`: of the memories with all these words, even superseded or expired ones. */
  memoryIds(words: string, options: Options<typeof api.MemoryIds, "words"> = {}) {
    return this.call(api.MemoryIds, { ...options, scope: this.scope, words });
  }

  /** The links between the scope's statements, the latest first. */
  revisions(options: Options<typeof api.Revisions> = {}) {
    return this.call(api.Revisions, { ...options, scope: this.scope });
  }

  confirmRevision(id: string) {
    return this.call(api.ConfirmRevision, { id }, IDEMPOTENT);
  }

  removeRevision(id: string) {
    return this.call(api.RemoveRevision, { id });
  }

  /** Those within the scope. A name may be an alias, such as "my sister". */
  entities(options: Options<typeof api.Entities> = {}) {
    return this.call(api.Entities, { ...options, scope: this.scope });
  }

  /** The first 10 of that name, each with its first 200 relations and 50 memories. */
  entityDetails(name: string, options: Options<typeof api.EntityDetails, "name"> = {}) {
    return this.call(api.EntityDetails, { ...options, scope: this.scope, name });
  }

  /** All that the key can see, whatever the client's scope. */
  users(options: Options<typeof api.Users> = {}) {
    return this.call(api.Users, options);
  }

  /** All that the key can see, whatever the client's scope. */
  groups(options: Options<typeof api.Groups> = {}) {
    return this.call(api.Groups, options);
  }

  /** The latest version of each that the scope can see, by name. */
  documents(options: Options<typeof api.Documents> = {}) {
    return this.call(api.Documents, { ...options, scope: this.scope });
  }

  /** Those within the scope, the one with the latest turn first. */
  threads(options: Options<typeof api.Threads> = {}) {
    return this.call(api.Threads, { ...options, scope: this.scope });
  }

  /** The live turns of the scope's thread, oldest first. */
  thread() {
    return this.call(api.Thread, { scope: this.scope });
  }

  /** What is not given stays as it was. A null clears the metadata or the expiry. */
  updateMemory(id: string, changes: Options<typeof api.UpdateMemory, "id">) {
    return this.call(api.UpdateMemory, { ...changes, id });
  }

  /** Erases all that is about the entity, or `only` what a dry run gave, and gives it. */
  forgetEntity(id: string, options: Options<typeof api.ForgetEntity, "id"> = {}) {
    return this.call(api.ForgetEntity, { ...options, id });
  }

  /** The runs and triggers that name the entity, which `forgetEntity` leaves. */
  entityRemains(id: string) {
    return this.call(api.EntityRemains, { id });
  }

  /** Those of the ids that are within the scope. With no ids it erases nothing. */
  forget(...ids: (string | readonly string[])[]) {
    return this.call(api.Forget, { ids: ids.flat(), scope: this.scopeIfAny });
  }

  /** What `forget` would erase or cut, whatever the client's scope. */
  forgetPreview(...ids: (string | readonly string[])[]) {
    return this.call(api.ForgetPreview, { ids: ids.flat() });
  }

  /** Erases everything within the scope. */
  forgetScope() {
    return this.call(api.Forget, { scope: this.scope });
  }

  /** Summarises the thread's older turns, if it is past the threshold. */
  safeWipe(contextWindow: number, options: Options<typeof api.SafeWipe, "contextWindow"> = {}) {
    return this.call(api.SafeWipe, { ...options, scope: this.scope, contextWindow });
  }

  /** `safeWipe` without the thread in its reply, so that a long thread costs no more. */
  compact(contextWindow: number, options: Options<typeof api.Compact, "contextWindow"> = {}) {
    return this.call(api.Compact, { ...options, scope: this.scope, contextWindow });
  }

  /** The share of such a window above which Safe Wipe acts. */
  wipeThreshold(contextWindow: number) {
    return this.call(api.WipeThreshold, { contextWindow });
  }

  #asking<T extends api.BudgetInput>(query: string, options: T) {
    const { maxChars, maxItems, maxItemChars, ...rest } = options;
    return { ...rest, scope: this.scope, query, budget: { maxChars, maxItems, maxItemChars } };
  }
}

/** So that it can stand in a template string. */
function asText<T extends { text: string }>(reply: T): T {
  return Object.defineProperty(reply, "toString", { value: () => reply.text });
}

/** A browser has `crypto.randomUUID` only over HTTPS. */
function randomId(): string {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}
