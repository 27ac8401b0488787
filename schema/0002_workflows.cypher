// Format 2: workflows, runs, hooks, triggers and upkeep. It adds to format 1, and rewrites nothing.

CREATE CONSTRAINT workflow_id IF NOT EXISTS FOR (w:Workflow) REQUIRE w.id IS UNIQUE;
CREATE CONSTRAINT hook_id IF NOT EXISTS FOR (h:Hook) REQUIRE h.id IS UNIQUE;
CREATE CONSTRAINT trigger_id IF NOT EXISTS FOR (t:Trigger) REQUIRE t.id IS UNIQUE;
CREATE CONSTRAINT run_id IF NOT EXISTS FOR (r:Run) REQUIRE r.id IS UNIQUE;
CREATE CONSTRAINT delivery_id IF NOT EXISTS FOR (d:Delivery) REQUIRE d.id IS UNIQUE;
CREATE CONSTRAINT notification_id IF NOT EXISTS FOR (n:Notification) REQUIRE n.id IS UNIQUE;
CREATE CONSTRAINT pattern_key IF NOT EXISTS FOR (p:Pattern) REQUIRE p.key IS UNIQUE;
CREATE CONSTRAINT duty_name IF NOT EXISTS FOR (d:Duty) REQUIRE d.name IS UNIQUE;

// What makes a second start the same run: a caller's key, or a trigger and its slot.
CREATE CONSTRAINT run_once IF NOT EXISTS FOR (r:Run) REQUIRE r.once IS UNIQUE;

// Work that is waiting.
CREATE INDEX run_queue IF NOT EXISTS FOR (r:Run) ON (r.queue, r.id);
CREATE INDEX run_lease IF NOT EXISTS FOR (r:Run) ON (r.leaseUntil);
CREATE INDEX run_learning IF NOT EXISTS FOR (r:Run) ON (r.learnAt);
CREATE INDEX delivery_due IF NOT EXISTS FOR (d:Delivery) ON (d.dueAt);
CREATE INDEX trigger_due IF NOT EXISTS FOR (t:Trigger) ON (t.nextFireAt);
CREATE INDEX trigger_event IF NOT EXISTS FOR (t:Trigger) ON (t.event);
CREATE INDEX trigger_follows IF NOT EXISTS FOR (t:Trigger) ON (t.follows);
CREATE INDEX update_time IF NOT EXISTS FOR (u:Update) ON (u.at);
CREATE INDEX memory_expiry IF NOT EXISTS FOR (m:Memory) ON (m.expiresAt);

// Lists, and forgetting.
CREATE INDEX run_status IF NOT EXISTS FOR (r:Run) ON (r.status, r.id);
CREATE INDEX run_workflow IF NOT EXISTS FOR (r:Run) ON (r.workflowId, r.status, r.id);
CREATE INDEX run_trigger IF NOT EXISTS FOR (r:Run) ON (r.triggerId, r.status, r.id);
CREATE INDEX run_origin IF NOT EXISTS FOR (r:Run) ON (r.origin);
CREATE INDEX run_user IF NOT EXISTS FOR (r:Run) ON (r.userId);
CREATE INDEX run_agent IF NOT EXISTS FOR (r:Run) ON (r.agentId);
CREATE INDEX delivery_status IF NOT EXISTS FOR (d:Delivery) ON (d.status, d.id);
CREATE INDEX delivery_workflow IF NOT EXISTS FOR (d:Delivery) ON (d.workflowId, d.status, d.id);
