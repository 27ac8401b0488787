// Format 6: the inbox, the keys that made triggers, users' own patterns, and tombstones.

CREATE INDEX notification_sequence IF NOT EXISTS FOR (n:Notification) ON (n.sequence);
CREATE INDEX notification_user IF NOT EXISTS FOR (n:Notification) ON (n.userId, n.sequence);
CREATE INDEX trigger_key IF NOT EXISTS FOR (t:Trigger) ON (t.keyId);
CREATE INDEX pattern_user IF NOT EXISTS FOR (p:Pattern) ON (p.userId);
CREATE CONSTRAINT tombstone_key IF NOT EXISTS FOR (t:Tombstone) REQUIRE t.key IS UNIQUE;
CREATE INDEX tombstone_user IF NOT EXISTS FOR (t:Tombstone) ON (t.userId);
