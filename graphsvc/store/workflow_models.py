"""The nodes and relations of workflows and their runs. Times for leases are in milliseconds."""

from neomodel import (
    ArrayProperty,
    AsyncRelationshipFrom,
    AsyncRelationshipTo,
    AsyncStructuredNode,
    BooleanProperty,
    DateTimeNeo4jFormatProperty,
    FloatProperty,
    IntegerProperty,
    JSONProperty,
    StringProperty,
)

from graphsvc.store.models import Agent, Memory


class _Metered(AsyncStructuredNode):
    __abstract_node__ = True

    input_tokens = IntegerProperty(default=0, db_property="inputTokens")
    output_tokens = IntegerProperty(default=0, db_property="outputTokens")
    reasoning_tokens = IntegerProperty(default=0, db_property="reasoningTokens")


class Step(AsyncStructuredNode):
    name = StringProperty(required=True)
    type = StringProperty(required=True)
    position = IntegerProperty(required=True)


class Hook(AsyncStructuredNode):
    """A deleted hook stays, without its secret, because its deliveries refer to it."""

    uid = StringProperty(required=True, db_property="id")
    workflow_id = StringProperty(required=True, db_property="workflowId")
    name = StringProperty()
    event = StringProperty(required=True)
    action = JSONProperty(required=True)
    steps = ArrayProperty(StringProperty())
    priority = IntegerProperty(required=True)
    enabled = BooleanProperty(required=True)
    is_deleted = BooleanProperty(default=False, db_property="deleted")


class Workflow(AsyncStructuredNode):
    """`steps_json` holds all steps in one value, so that no run starts on half of an edit.

    One of format 4 has no `userMay`, and allows the default.
    """

    uid = StringProperty(required=True, db_property="id")
    name = StringProperty(required=True)
    agent_id = StringProperty(required=True, db_property="agentId")
    description = StringProperty()
    steps_json = StringProperty(db_property="plan")
    user_may = ArrayProperty(
        StringProperty(), default=lambda: ["START", "SCHEDULE"], db_property="userMay"
    )

    owner = AsyncRelationshipFrom(Agent, "OWNS")
    has_step = AsyncRelationshipTo(Step, "HAS_STEP")
    has_hook = AsyncRelationshipTo(Hook, "HAS_HOOK")


class StepResult(_Metered):
    """One with an `index` is a try at that entry of a loop. The loop's own result comes last."""

    position = IntegerProperty(required=True)
    name = StringProperty(required=True)
    attempt = IntegerProperty(required=True)
    output = JSONProperty(ensure_ascii=False)
    error = StringProperty()
    skipped = BooleanProperty(default=False)
    index = IntegerProperty()
    resumed_by = StringProperty(db_property="resumedBy")
    started_at = DateTimeNeo4jFormatProperty(required=True, db_property="startedAt")
    ended_at = DateTimeNeo4jFormatProperty(required=True, db_property="endedAt")


class Checkpoint(AsyncStructuredNode):
    uid = StringProperty(required=True, db_property="id")
    position = IntegerProperty(required=True)
    type = StringProperty(required=True)
    text = StringProperty(required=True)
    created_at = DateTimeNeo4jFormatProperty(required=True, db_property="createdAt")


class Delivery(_Metered):
    """A row of the hooks' outbox. It has the run's state and step count at the event, and no text.

    `dueAt` is set while it is PENDING: the next attempt's time, or the end of this one's lease.
    """

    uid = StringProperty(required=True, db_property="id")
    run_id = StringProperty(required=True, db_property="runId")
    hook_id = StringProperty(required=True, db_property="hookId")
    workflow_id = StringProperty(required=True, db_property="workflowId")
    event = StringProperty(required=True)
    run_status = StringProperty(required=True, db_property="runStatus")
    step_count = IntegerProperty(required=True, db_property="stepCount")
    about_step = BooleanProperty(required=True, db_property="aboutStep")
    status = StringProperty(required=True)
    attempts = IntegerProperty(required=True)
    tries = IntegerProperty(required=True)
    error = StringProperty()
    due_at = IntegerProperty(db_property="dueAt")
    created_at = DateTimeNeo4jFormatProperty(required=True, db_property="createdAt")

    hook = AsyncRelationshipTo(Hook, "OF_HOOK")


class Notification(AsyncStructuredNode):
    """It has its run's ids. The API's id for it is made from its `sequence`."""

    uid = StringProperty(required=True, db_property="id")
    run_id = StringProperty(required=True, db_property="runId")
    text = StringProperty(required=True)
    at = DateTimeNeo4jFormatProperty(required=True)
    sequence = IntegerProperty()
    late = BooleanProperty(default=False)
    read_at = DateTimeNeo4jFormatProperty(db_property="readAt")
    user_id = StringProperty(db_property="userId")
    agent_id = StringProperty(db_property="agentId")
    workflow_id = StringProperty(db_property="workflowId")


class Run(_Metered):
    uid = StringProperty(required=True, db_property="id")
    dedup_key = StringProperty(required=True, db_property="once")
    workflow_id = StringProperty(required=True, db_property="workflowId")
    workflow_name = StringProperty(required=True, db_property="workflowName")
    agent_id = StringProperty(required=True, db_property="agentId")
    user_id = StringProperty(db_property="userId")
    status = StringProperty(required=True)
    attempt = IntegerProperty(default=0)
    steps_json = StringProperty(db_property="plan")
    input = JSONProperty(ensure_ascii=False)
    output = JSONProperty(ensure_ascii=False)
    error = StringProperty()
    created_at = DateTimeNeo4jFormatProperty(required=True, db_property="createdAt")
    started_at = DateTimeNeo4jFormatProperty(db_property="startedAt")
    stepped_at = DateTimeNeo4jFormatProperty(db_property="steppedAt")
    ended_at = DateTimeNeo4jFormatProperty(db_property="endedAt")
    lease_ms = IntegerProperty(default=0, db_property="leaseMs")
    lapses = IntegerProperty(default=0)
    lapse_times = ArrayProperty(IntegerProperty(), db_property="lapseTimes")
    step_count = IntegerProperty(default=0, db_property="stepCount")
    checkpoint_count = IntegerProperty(default=0, db_property="checkpointCount")
    tries = IntegerProperty()
    step_lapses = IntegerProperty(db_property="stepLapses")
    retried = IntegerProperty()
    loop = JSONProperty(ensure_ascii=False)
    answers = JSONProperty(ensure_ascii=False)
    input_tags = ArrayProperty(StringProperty(), db_property="inputTags")
    output_tags = ArrayProperty(StringProperty(), db_property="outputTags")
    path = ArrayProperty(StringProperty())
    failed = ArrayProperty(StringProperty())
    trigger_id = StringProperty(db_property="triggerId")
    scheduled_for = DateTimeNeo4jFormatProperty(db_property="scheduledFor")
    event = StringProperty()
    depth = IntegerProperty()
    origin = StringProperty()
    key_scope = JSONProperty(db_property="bounds")
    is_private = BooleanProperty(db_property="private")
    # Its scope has been forgotten, and nothing more can be written in it.
    erased = BooleanProperty()
    # Whose share of the slots it takes: its user's, or else its workflow's.
    owner = StringProperty()

    # Each is set only while there is work to do, so its index does not grow with ended runs.
    queue = StringProperty()
    lease_until = IntegerProperty(db_property="leaseUntil")
    wake_at = IntegerProperty(db_property="wakeAt")
    learn_at = IntegerProperty(db_property="learnAt")

    run_of = AsyncRelationshipTo(Workflow, "RUN_OF")
    took = AsyncRelationshipTo(StepResult, "TOOK")
    noted = AsyncRelationshipTo(Checkpoint, "NOTED")
    caused = AsyncRelationshipTo(Delivery, "CAUSED")
    sent = AsyncRelationshipTo(Notification, "SENT")


class Trigger(AsyncStructuredNode):
    """`schedule` is JSON, and is what `wording` meant when it was parsed at `readAt`.

    `follows` is the workflow that its event names. `gist` is the text of its memory, and `outdated`
    is set while that memory has yet to be rewritten. `spentAt` is when its schedule's last slot
    passed. One that is `private` was made by its user's key, and hears only that user's events.
    `keyId` is the key that made it or last resumed it, and `once` a reminder's idempotency key.
    """

    uid = StringProperty(required=True, db_property="id")
    workflow_id = StringProperty(required=True, db_property="workflowId")
    agent_id = StringProperty(required=True, db_property="agentId")
    user_id = StringProperty(db_property="userId")
    key_scope = JSONProperty(db_property="bounds")
    is_private = BooleanProperty(db_property="private")
    user_from = StringProperty(db_property="userFrom")
    key_id = StringProperty(db_property="keyId")
    dedup_key = StringProperty(db_property="once")
    name = StringProperty()
    type = StringProperty(required=True)
    enabled = BooleanProperty(required=True)
    overlap = StringProperty(required=True)
    input = JSONProperty(ensure_ascii=False)
    secret = StringProperty()
    signature = StringProperty(default="STANDARD")
    event = StringProperty()
    follows = StringProperty()
    created_at = DateTimeNeo4jFormatProperty(required=True, db_property="createdAt")
    version = IntegerProperty(required=True)
    gist = StringProperty(required=True)
    outdated = BooleanProperty()

    text = StringProperty()
    cron = StringProperty()
    timezone = StringProperty()
    description = StringProperty()
    schedule = StringProperty()
    wording = StringProperty()
    read_at = DateTimeNeo4jFormatProperty(db_property="readAt")
    next_fire_at = IntegerProperty(db_property="nextFireAt")
    spent_at = IntegerProperty(db_property="spentAt")

    runs = IntegerProperty(required=True)
    successes = IntegerProperty(required=True)
    errors = IntegerProperty(required=True)
    cancelled = IntegerProperty(required=True)
    missed = IntegerProperty(required=True)
    skipped = IntegerProperty(required=True)
    stopped = IntegerProperty(required=True)
    last_run_at = DateTimeNeo4jFormatProperty(db_property="lastRunAt")
    # The latest delivery ids that were skipped, so that a repeat of one starts nothing either.
    skipped_keys = ArrayProperty(StringProperty(), required=True, db_property="skippedKeys")
    # Of the runs that began and ended: their number, and their total, longest and latest duration.
    timed = IntegerProperty(required=True)
    seconds = FloatProperty(required=True)
    longest = FloatProperty()
    latest = FloatProperty()

    starts = AsyncRelationshipTo(Workflow, "STARTS")
    followed = AsyncRelationshipTo(Workflow, "FOLLOWS")
    fired = AsyncRelationshipTo(Run, "FIRED")
    told_by = AsyncRelationshipTo(Memory, "TOLD_BY")


class Update(AsyncStructuredNode):
    """An event for subscribers, kept for a minute or two: a run's transition."""

    uid = StringProperty(required=True, db_property="id")
    at = IntegerProperty(required=True)
    run_id = StringProperty(required=True, db_property="runId")
    status = StringProperty()
    attempt = IntegerProperty()


class Pattern(AsyncStructuredNode):
    """A sequence of steps, or one step's failure. Once it recurs, a memory describes it.

    `gist` is what that memory's vector is made from. One from format 3 has no gist or workflow.
    One with a user counts only that user's runs. One of format 4 is not `vetted` until it is known
    to have no user's words.
    """

    key = StringProperty(required=True)
    agent_id = StringProperty(required=True, db_property="agentId")
    workflow_id = StringProperty(db_property="workflowId")
    workflow_name = StringProperty(db_property="workflowName")
    user_id = StringProperty(db_property="userId")
    vetted = BooleanProperty()
    gist = StringProperty()
    kind = StringProperty(required=True)
    steps = ArrayProperty(StringProperty(), required=True)
    names = StringProperty(required=True)
    runs = IntegerProperty(required=True)
    successes = IntegerProperty(required=True)

    told_by = AsyncRelationshipTo(Memory, "TOLD_BY")


class Duty(AsyncStructuredNode):
    """The lease on a job that one replica does at a time, which is upkeep.

    That for consolidation has no lease, and counts the `tokens` that were spent on the `day`.
    Nor has that for the inbox, which holds the last notification's `sequence`.
    """

    name = StringProperty(required=True)
    holder = StringProperty()
    held_until = IntegerProperty(db_property="heldUntil")
    done_at = IntegerProperty(db_property="doneAt")
    day = IntegerProperty()
    tokens = IntegerProperty()
    sequence = IntegerProperty()
    locked_at = IntegerProperty(db_property="lockedAt")
