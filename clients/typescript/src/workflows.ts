/** Agents, their workflows, and the workflows' hooks and triggers. */

import { IDEMPOTENT, type Options } from "./base.js";
import { InvalidInputError } from "./errors.js";
import * as api from "./generated.js";
import { MemoryClient } from "./memory.js";

/** An action, or an action with a condition, a list or retries of its own. */
export type Step = api.ActionInput | Omit<api.StepInput, "name">;

export class WorkflowClient extends MemoryClient {
  /** Creates the agent, or replaces its definition. */
  saveAgent(id: string, name: string, options: Omit<api.AgentInput, "id" | "name"> = {}) {
    return this.call(api.SaveAgent, { agent: { ...options, id, name } }, IDEMPOTENT);
  }

  agent(id: string) {
    return this.call(api.Agent, { id });
  }

  /**
   * For the scope's agent. With no steps, a worker of your own runs it. JavaScript sorts keys that
   * are numbers, so give steps with such names as a list.
   */
  async saveWorkflow(
    id: string | null,
    name: string,
    steps: Record<string, Step> | api.StepInput[] = {},
    options: Pick<api.WorkflowInput, "description" | "userMay"> = {},
  ) {
    const listed = Array.isArray(steps)
      ? steps
      : Object.entries(steps).map(([name, step]) => ({
          name,
          ...("action" in step ? step : { action: step }),
        }));
    const workflow = { ...options, id, name, steps: listed, agentId: this.#required("agentId") };
    const saved = await this.call(api.SaveWorkflow, { workflow }, { isIdempotent: id != null });
    for (const warning of saved.warnings) console.warn(warning);
    return saved;
  }

  /** With its steps, hooks and triggers. */
  workflow(id: string) {
    return this.call(api.Workflow, { id });
  }

  /** Of the scope's agent, if it has one. */
  workflows(options: Options<typeof api.Workflows, "agentId"> = {}) {
    return this.call(api.Workflows, { ...options, agentId: this.scope.agentId });
  }

  /** With `force`, its open runs are cancelled first. */
  deleteWorkflow(id: string, options: Options<typeof api.DeleteWorkflow, "id"> = {}) {
    return this.call(api.DeleteWorkflow, { ...options, id });
  }

  createHook(
    workflowId: string,
    event: api.HookEvent,
    action: api.ActionInput,
    options: Omit<api.HookInput, "workflowId" | "event" | "action"> = {},
  ) {
    return this.call(api.CreateHook, { hook: { ...options, workflowId, event, action } });
  }

  updateHook(id: string, changes: Options<typeof api.UpdateHook, "id">) {
    return this.call(api.UpdateHook, { ...changes, id }, IDEMPOTENT);
  }

  deleteHook(id: string) {
    return this.call(api.DeleteHook, { id });
  }

  /** Newest first. */
  deliveries(options: Options<typeof api.Deliveries> = {}) {
    return this.call(api.Deliveries, options);
  }

  retryDelivery(id: string) {
    return this.call(api.RetryDelivery, { id });
  }

  /** How the text is read, with its next `count` times. */
  parseSchedule(text: string, options: Options<typeof api.ParseSchedule, "text"> = {}) {
    return this.call(api.ParseSchedule, { ...options, text });
  }

  /** It is the scope's user's, if the scope has one. A string is its schedule. */
  createTrigger(
    workflowId: string,
    when: string | Omit<api.TriggerInput, "workflowId" | "userId">,
    options: Omit<api.TriggerInput, "workflowId" | "userId"> = {},
  ) {
    const given = typeof when === "string" ? { schedule: when } : when;
    const trigger = { ...options, ...given, workflowId, userId: this.scope.userId };
    return this.call(api.CreateTrigger, { trigger });
  }

  /** Notifies the scope's user, as in `remind("Call the vet", "in 20 minutes")`. */
  async remind(
    text: string,
    schedule: string,
    options: Pick<Options<typeof api.Remind>, "timezone" | "idempotencyKey"> = {},
  ) {
    const whose = { userId: this.#required("userId"), agentId: this.scope.agentId };
    const isIdempotent = options.idempotencyKey != null;
    return this.call(api.Remind, { ...options, ...whose, text, schedule }, { isIdempotent });
  }

  trigger(id: string) {
    return this.call(api.Trigger, { id });
  }

  /** Of the scope's user and agent, oldest first. */
  triggers(options: Options<typeof api.Triggers, "userId" | "agentId"> = {}) {
    const { userId, agentId } = this.scope;
    return this.call(api.Triggers, { ...options, userId, agentId });
  }

  /** What is not given stays as it was. A null clears the input. */
  updateTrigger(id: string, changes: Options<typeof api.UpdateTrigger, "id">) {
    return this.call(api.UpdateTrigger, { ...changes, id });
  }

  /** To this one, or to a new one that only the reply has. */
  rotateTriggerSecret(id: string, secret?: string) {
    return this.call(api.RotateTriggerSecret, { id, secret });
  }

  deleteTrigger(id: string) {
    return this.call(api.DeleteTrigger, { id });
  }

  #required(field: "userId" | "agentId"): string {
    const id = this.scope[field];
    if (id == null)
      throw new InvalidInputError(`${field}: is needed in the client's scope.`, { field });
    return id;
  }
}
