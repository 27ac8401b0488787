// Keeps a view up to date while runs move.
import { replies } from "./api.js";

const UPDATES = { query: "subscription { runUpdated { scope { workflowId } } }" };
const GAP_MILLISECONDS = 1000;
const RETRY_MILLISECONDS = 3000;

const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/**
 * Calls `refresh` at most once a second, with the ids of the workflows whose runs have moved.
 * After a gap in the updates, it gets none, since any may have.
 */
export async function followRuns(signal, refresh) {
  let moved = new Set();
  let [hasGap, isBusy] = [false, false];
  async function drain() {
    if (isBusy) return;
    isBusy = true;
    while ((hasGap || moved.size) && !signal.aborted) {
      const ids = hasGap ? undefined : [...moved];
      [moved, hasGap] = [new Set(), false];
      try {
        await refresh(ids);
      } catch {
        hasGap = true;
        await pause(RETRY_MILLISECONDS);
      }
      await pause(GAP_MILLISECONDS);
    }
    isBusy = false;
  }
  while (!signal.aborted) {
    // A browser has only a few connections to one host, so a hidden tab gives its own up.
    if (!document.hidden) {
      for await (const id of updates(signal)) {
        if (id) moved.add(id);
        else hasGap = true;
        drain();
      }
    }
    await pause(RETRY_MILLISECONDS);
  }
}

/** A null once the subscription is in place, and then workflows' ids until it ends or fails. */
async function* updates(signal) {
  const listening = new AbortController();
  const stop = AbortSignal.any([signal, listening.signal]);
  document.addEventListener("visibilitychange", () => listening.abort(), { signal: stop });
  let isOpen = false;
  try {
    for await (const reply of replies(UPDATES, stop)) {
      if (reply?.data) yield reply.data.runUpdated.scope.workflowId;
      else if (!reply && !isOpen) yield null;
      isOpen = true;
    }
  } catch {
    // The view keeps what it has, and the caller subscribes again.
  } finally {
    listening.abort();
  }
}
