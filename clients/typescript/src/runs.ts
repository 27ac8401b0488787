/** Starting, working on and following runs. */

import { IDEMPOTENT, type Options } from "./base.js";
import * as api from "./generated.js";
import { type Subscription, subscribe } from "./subscriptions.js";
import { WorkflowClient } from "./workflows.js";

type Run = api.RunFragment;

export class RunClient extends WorkflowClient {
  /** For the scope's user. A `key` that was used before gives that run. */
  startRun(workflowId: string, input?: unknown, key?: string) {
    return this.call(
      api.StartRun,
      { workflowId, input, ...this.#starting(key) },
      { isIdempotent: key != null },
    );
  }

  /** For the scope's user. Null if it was skipped. */
  fireTrigger(id: string, input?: unknown, key?: string) {
    return this.call(
      api.FireTrigger,
      { id, input, ...this.#starting(key) },
      { isIdempotent: key != null },
    );
  }

  emitEvent(name: string, payload?: unknown, key?: string) {
    const given = { name, payload, runId: this.scope.runId, ...this.#starting(key) };
    return this.call(api.EmitEvent, given, { isIdempotent: key != null });
  }

  run(id: string) {
    return this.call(api.Run, { id });
  }

  /** With its loops' entries, checkpoints, deliveries and notifications. */
  runDetails(id: string) {
    return this.call(api.RunDetails, { id });
  }

  /** All that the key can see, whatever the client's scope, newest first. */
  runs(options: Options<typeof api.Runs> = {}) {
    return this.call(api.Runs, options);
  }

  /** With `step`, an early answer is kept. Otherwise a run brings the step that it waits at. */
  resumeRun(run: Run | string, output?: unknown, options: { step?: string } = {}) {
    const step = options.step ?? (typeof run === "string" ? null : run.waitingFor);
    return this.call(api.ResumeRun, { runId: attemptOf(run).runId, output, step });
  }

  cancelRun(run: Run | string) {
    return this.call(api.CancelRun, { runId: attemptOf(run).runId });
  }

  /** Deletes the record of one that has ended. */
  deleteRun(run: Run | string) {
    return this.call(api.DeleteRun, { id: attemptOf(run).runId });
  }

  claimRun(workflowId: string, leaseSeconds?: number) {
    return this.call(api.ClaimRun, { workflowId, leaseSeconds });
  }

  renewLease(run: Run | string) {
    return this.call(api.RenewLease, attemptOf(run), IDEMPOTENT);
  }

  reportStep(
    run: Run | string,
    name: string,
    output?: unknown,
    options: Pick<api.StepReport, "error" | "usage"> = {},
  ) {
    return this.call(api.ReportStep, { ...attemptOf(run), step: { ...options, name, output } });
  }

  addCheckpoint(run: Run | string, type: api.CheckpointType, text: string) {
    return this.call(api.AddCheckpoint, { ...attemptOf(run), type, text });
  }

  finishRun(run: Run | string, output?: unknown, { error }: { error?: string } = {}) {
    return this.call(api.FinishRun, { ...attemptOf(run), output, error });
  }

  /** A run of the scope's user and agent, each time that it moves or adds a step or note. */
  runUpdates(workflowId?: string): Promise<Subscription<Run>> {
    const own = ({ runUpdated: run }: api.RunUpdatedSubscription) => (this.#owns(run) ? run : null);
    return subscribe(this.transport, api.RunUpdated.text, { workflowId }, own);
  }

  /** Those of the scope's user and agent, from now or `after` one. It reconnects by itself. */
  async notifications(
    workflowId?: string,
    options: { after?: string } = {},
  ): Promise<Subscription<api.NotificationFragment>> {
    const { userId, agentId } = this.scope;
    let after = options.after ?? (await this.inbox({ first: 1 })).nodes[0]?.id ?? "ntf-0";
    function received({ notifications: one }: api.NotificationsSubscription) {
      after = one.id;
      return one;
    }
    const variables = () => ({ workflowId, userId, agentId, after });
    return subscribe(this.transport, api.Notifications.text, variables(), received, variables);
  }

  /** The notifications of the scope's user and agent, newest first. */
  inbox(options: Options<typeof api.Inbox, "userId" | "agentId"> = {}) {
    const { userId, agentId } = this.scope;
    return this.call(api.Inbox, { ...options, userId, agentId });
  }

  /** Gives how many of them were unread. */
  markRead(...ids: (string | readonly string[])[]) {
    return this.call(api.MarkRead, { ids: ids.flat() }, { isIdempotent: true });
  }

  #starting(idempotencyKey?: string) {
    return { userId: this.scope.userId, idempotencyKey };
  }

  /** The service sends all that the key may see. */
  #owns({ scope }: Run): boolean {
    const { userId, agentId } = this.scope;
    return (!userId || scope.userId === userId) && (!agentId || scope.agentId === agentId);
  }
}

/** A run brings its attempt, so that a worker which has lost it is refused. */
function attemptOf(run: Run | string) {
  return typeof run === "string" ? { runId: run } : { runId: run.id, attempt: run.attempt };
}
