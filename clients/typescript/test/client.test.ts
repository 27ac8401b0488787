import assert from "node:assert/strict";
import { test } from "node:test";
import * as graphsvc from "graphsvc-client";
import { all, fresh } from "./support.js";

test("what is said in one thread is known in another", async () => {
  const { client } = fresh({ threadId: "first" });
  const occurredAt = new Date("2026-03-10T09:00:00Z");
  await client.recordTurns(
    { text: "I moved to Lisbon.", occurredAt },
    { text: "Oh!", role: "assistant" },
  );
  assert.deepEqual(
    (await client.thread())?.messages.map((each) => each.role),
    ["user", "assistant"],
  );

  const second = client.within({ threadId: "second" });
  const block = await second.context("Where do I live?", { maxItems: 1 });
  assert.match(`${block}`, /2026-03-10.*Lisbon/);
  assert.ok(`${await second.prompt("Where do I live?")}`.includes(block.text));
  const { memory } = block.items[0];
  assert.equal((await second.explain("Where do I live?", memory.id))?.outcome, "SHOWN");
  assert.equal(
    (await client.within({ userId: "a stranger" }).context("Where do I live?")).text,
    "",
  );
  assert.equal((await client.safeWipe(1, { keepLast: 1 })).thread.messages.length, 1);
});

test("memories are paged, changed and erased within the scope", async () => {
  const [{ client }, other] = [fresh(), fresh().client];
  const [first] = await client.remember("One", [
    "Two",
    { text: "Three", metadata: { snake_case: 1 } },
  ]);
  const [theirs] = await other.remember("Four");
  const listed = await all(client.each((page) => client.memories({ first: 1, ...page })));
  assert.deepEqual(listed.map((each) => each.text).sort(), ["One", "Three", "Two"]);
  const filter = { metadata: { snake_case: 1 } };
  assert.equal((await client.memories({ filter, count: true })).totalCount, 1);
  await client.updateMemory(first.id, { text: "Uno" });
  assert.equal((await client.history(first.id))[0].text, "One");
  assert.deepEqual(
    [await client.forget(), await client.forget(theirs.id), await client.forget(first.id)],
    [0, 0, 1],
  );
  assert.equal(await client.forgetScope(), 2);
});

test("a worker runs a triggered workflow", async () => {
  const { client, id } = fresh();
  await client.saveWorkflow(id, "Backup");
  await client.createTrigger(id, { type: "EVENT", event: id });
  const [queued] = await client.emitEvent(id, { size: 2 }, "once");
  const run = await client.claimRun(id);
  assert.ok(run);
  assert.deepEqual([run.id, run.input], [queued.id, { size: 2 }]);
  await client.reportStep(await client.renewLease(run), "copy", [1], { usage: { inputTokens: 3 } });
  await client.addCheckpoint(run, "INSIGHT", "The tape drive needs cleaning first.");
  assert.equal((await client.finishRun(run, "ok")).usage.totalTokens, 3);
  assert.equal((await client.runDetails(run.id))?.checkpoints.length, 1);
  assert.equal(await client.deleteWorkflow(id), true);
});

test("a subscription is in place once it resolves, and gives only the scope's events", async () => {
  const { client, id } = fresh();
  await client.saveWorkflow(id, "Greet", { say: { type: "NOTIFY", text: "Hello {{input.name}}" } });
  const [notes, updates] = [await client.notifications(), await client.runUpdates(id)];
  await client.within({ userId: "a stranger" }).startRun(id, { name: "stranger" });
  const started = await client.startRun(id, { name: "Zoë\u2028" });
  for await (const note of notes) {
    assert.equal(note.text, "Hello Zoë\u2028");
    notes.close();
  }
  const statuses = [];
  for await (const run of updates) {
    assert.equal(run.id, started.id);
    if (statuses.push(run.status) && run.status === "SUCCESS") break;
  }
  assert.deepEqual([statuses[0], statuses.at(-1)], ["PENDING", "SUCCESS"]);
});

test("a subscription to notifications that is cut off goes on from where it was", async () => {
  let streams = 0;
  const cuttingTheFirst: typeof fetch = async (url, request) => {
    const headers = { "Content-Type": "text/event-stream" };
    const isFirst = String(request?.body).includes("subscription") && streams++ === 0;
    return isFirst ? new Response(":\n\n", { headers }) : fetch(url, request);
  };
  const { client, id } = fresh({ fetch: cuttingTheFirst });
  await client.saveWorkflow(id, "Greet", { say: { type: "NOTIFY", text: "Hello" } });
  const notes = await client.notifications();
  await client.startRun(id);
  while (!(await client.inbox()).nodes.length) await new Promise((done) => setTimeout(done, 100));
  for await (const note of notes) {
    assert.deepEqual([note.text, await client.markRead(note.id), streams], ["Hello", 1, 2]);
    break;
  }
  assert.equal((await client.inbox({ unread: true })).nodes.length, 0);
});

test("each code is an error of its own", async () => {
  const { client } = fresh();
  const { secret } = await client.createApiKey("Reader", "READER");
  const reader = new graphsvc.Client({ ...client.scope, key: secret });
  const stranger = new graphsvc.Client({ key: "wrong" });
  const failures: [() => Promise<unknown>, typeof graphsvc.GraphsvcError][] = [
    [() => client.remember({ text: "x", metadata: 1n }), graphsvc.InvalidInputError],
    [() => client.search("x", { limit: 10 ** 6 }), graphsvc.LimitExceededError],
    [() => client.startRun("none"), graphsvc.NotFoundError],
    [() => client.parseSchedule("biweekly"), graphsvc.AmbiguousScheduleError],
    [() => client.parseSchedule("every 30 February"), graphsvc.InvalidScheduleError],
    [() => stranger.currentKey(), graphsvc.UnauthenticatedError],
    [() => stranger.notifications(), graphsvc.UnauthenticatedError],
    [() => client.subscribe("subscription { nothing }"), graphsvc.InvalidInputError],
    [() => reader.remember("x"), graphsvc.ForbiddenError],
  ];
  for (const [call, kind] of failures) {
    await assert.rejects(call, (error) => error instanceof kind && error.retryAfter === undefined);
  }
  await assert.rejects(client.remember("Fine", " "), { field: "memories[1].text" });
  // @ts-expect-error The types refuse it too.
  assert.throws(() => new graphsvc.Client({ userid: "u" }), /userid/);
});

test("a turn whose reply was lost is sent again, and stored once", async () => {
  let sent = 0;
  const losingEveryOther: typeof fetch = async (...request) => {
    const response = await fetch(...request);
    if (++sent % 2) throw new TypeError("The connection was reset");
    return response;
  };
  const { client, id } = fresh({ fetch: losingEveryOther });
  await client.recordTurns("Only once.");
  assert.deepEqual([(await client.thread())?.messages.length, sent], [1, 4]);
  await client.saveWorkflow(id, "Idle");
  await assert.rejects(client.startRun(id), graphsvc.UnavailableError);
  assert.equal((await client.runs({ workflowId: id })).nodes.length, 1);
});

test("a rate limit is waited out, unless the wait is long", async (context) => {
  const waits = ["7", "3600"];
  const limited: typeof fetch = async () =>
    new Response("", { status: 429, headers: { "Retry-After": `${waits.shift()}` } });
  const timer = context.mock.method(globalThis, "setTimeout", (resume: () => void) => resume());
  await assert.rejects(fresh({ fetch: limited }).client.startRun("any"), {
    name: "RateLimitError",
    retryAfter: 3600,
  });
  const pauses = timer.mock.calls.map((each) => Number(each.arguments[1]));
  assert.ok(pauses.length === 1 && pauses[0] >= 7000 && pauses[0] < 9000, `${pauses}`);
});
