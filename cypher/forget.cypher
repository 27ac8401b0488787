// The steps of forgetting. From `mark` to `delete_orphans`, they run after store.lock, in one transaction.

// name: within
// All that is under the scope, less the facts read from turns, which follow their sources.
// include: parts.scopes_within
MATCH (s)<-[:RECORDED_IN]-(m WHERE m.standalone OR NOT m.derived)
RETURN m.id AS id, s.stripe AS stripe LIMIT $limit

// name: said_to_groups
// The notes that the user has shared, and the turns that were recorded under one of their groups
// alone, with them as the speaker. A shared turn follows the one that it is a copy of.
CALL () {
  MATCH (m:Memory {sharedBy: $within.byUser} WHERE NOT (m)-[:COPY_OF]->()) RETURN m
  UNION
  UNWIND [$within.ids.groupId] + COLLECT {
    MATCH (own:Scope {userId: $within.byUser}) RETURN DISTINCT own.groupId
  } AS id
  MATCH (:Group {id: id})<-[:OF_GROUP]-(alone WHERE alone.userId IS NULL)<-[:RECORDED_IN]-(m)
  WHERE m.sharedBy IS NULL AND toLower(m.speaker) = toLower($within.byUser)
  RETURN m
}
MATCH (m)-[:RECORDED_IN]->(s)
WHERE all(key IN keys($within.ids) WHERE key = 'userId' OR s[key] = $within.ids[key])
RETURN m.id AS id, s.stripe AS stripe LIMIT $limit

// name: copies
UNWIND $ids AS id
MATCH (:Memory {id: id})<-[:COPY_OF]-(copy)-[:RECORDED_IN]->(s)
RETURN copy.id AS id, s.stripe AS stripe

// name: by_id
UNWIND $ids AS id
MATCH (m:Memory {id: id})-[:RECORDED_IN]->(s)
WHERE
  // include: forget.is_within
RETURN DISTINCT m.id AS id, s.stripe AS stripe

// name: is_within
// m, which was recorded in s, has the ids of $within, or that user has shared it from under them.
($within IS NULL OR all(key IN keys($within.ids) WHERE s[key] = $within.ids[key]
  OR (m.sharedBy = $within.byUser AND key IN ['userId', 'threadId', 'runId'])))

// name: fact_sources
// The turns that state these facts and are not being erased too.
UNWIND $ids AS id
MATCH (fact:Memory {id: id} WHERE NOT fact.standalone)-[d:DERIVED_FROM]->(m)-[:RECORDED_IN]->(s)
WHERE NOT m.id IN $ids AND
  // include: forget.is_within
  AND
  // include: parts.in_key_scope
RETURN id AS fact, [d.start, d.end] AS span, properties(s) AS scope,
  // include: models.memory
  AS memory

// name: versions
UNWIND $versions AS version
MATCH (m:Memory {id: version[0]})-[:HAD_VERSION]->(old {position: version[1]})
WHERE EXISTS {
  (m)-[:RECORDED_IN]->(s)
  WHERE
    // include: forget.is_within
}
DETACH DELETE old
RETURN count(old) AS count

// name: entity
// `linked` are the key's own memories that are tied to it. A fact stands for its turns.
MATCH (e:Entity {id: $id})
WHERE EXISTS {
  MATCH (e)<-[:MENTIONS|SAID_BY]-(m) WHERE
    // include: parts.readable
}
RETURN e.scopeKey AS scopeKey,
  COLLECT { MATCH (e)<-[:MENTIONS|SAID_BY]-(m) RETURN m.userId LIMIT 1 }[0] AS userId,
  // include: parts.entity
  AS entity,
  COLLECT {
    MATCH (e)<-[:MENTIONS|SAID_BY]-(near)-[:DERIVED_FROM*0..1]->(m)
    WHERE (m = near OR NOT near.standalone) AND
      // include: parts.in_key_scope
    RETURN DISTINCT m.id
  } AS linked

// name: scope_keys
// Those of all the user's memories.
MATCH (s:Scope {userId: $userId})<-[:RECORDED_IN]-(m {userId: $userId})
WHERE all(name IN keys($keyScope) WHERE s[name] = $keyScope[name])
RETURN DISTINCT m.scopeKey AS key

// name: entities_named
MATCH (e:Entity {scopeKey: $scopeKey})
WHERE e.folded IN $names OR any(alias IN e.foldedAliases WHERE alias IN $names)
RETURN e.id AS id,
  // include: parts.entity
  AS entity

// name: naming
// The memories that have the words of one of its names, and are not tied to a namesake by them.
RETURN COLLECT {
  UNWIND $memoryQueries AS text
  CALL db.index.fulltext.queryNodes('memory_tokens', text) YIELD node AS m
  WHERE NOT EXISTS {
    (m)-[r:MENTIONS]->(other)
    WHERE other.key = $key OR any(name IN r.names WHERE toLower(name) IN $names)
  } AND NOT m.kind IN ['trigger', 'pattern'] AND
    // include: parts.in_key_scope
  RETURN DISTINCT [m.id, m.text]
} AS memories, COLLECT {
  UNWIND $entityQueries AS text
  CALL db.index.fulltext.queryNodes('entity_terms', text) YIELD node AS e
  RETURN DISTINCT
    // include: parts.entity
} AS entities

// name: following
// The next turns after one that names this person alone, up to any that names another.
UNWIND $ids AS id
MATCH (named:Memory {id: id})
WHERE NOT EXISTS { (named)-[:MENTIONS]->(other {type: 'PERSON'} WHERE other.key <> $key) }
  AND NOT EXISTS { (named)-[:SAID_BY]->({key: $key}) }
MATCH (named) (()-[:NEXT]->(step WHERE step.day = named.day
  AND NOT EXISTS { (step)-[:MENTIONS]->(other {type: 'PERSON'} WHERE other.key <> $key) })){1,3} (m)
WHERE
  // include: parts.in_key_scope
RETURN DISTINCT m.id AS id, m.text AS text

// name: with_derived
// The memories, and those that forget.mark would erase with them.
UNWIND $ids AS id
MATCH (:Memory {id: id})<-[:DERIVED_FROM*0..]-(m)
WITH DISTINCT m
WHERE (m.id IN $ids OR m.kind <> 'fact' OR m.standing IS NOT NULL
  OR NOT EXISTS { (m)-[:DERIVED_FROM]->(source WHERE NOT source.id IN $ids) }) AND
  // include: parts.in_key_scope
RETURN m.id AS id, [(m)-[:RECORDED_IN]->(s) | s.stripe][0] AS stripe,
  // include: models.memory
  AS memory
ORDER BY m.occurredAt, m.id

// name: versions_naming
UNWIND $keys AS key
MATCH (m:Memory {scopeKey: key})-[:HAD_VERSION]->(old WHERE old.text =~ $pattern)
WHERE
  // include: parts.in_key_scope
DETACH DELETE old

// name: unstated
// The facts that would have no turn left. `$stated` has, by turn, those that it would still state.
UNWIND keys($stated) AS id
MATCH (:Memory {id: id})<-[:DERIVED_FROM]-(fact WHERE NOT fact.standalone)
WHERE all(turn IN [(fact)-[:DERIVED_FROM]->(each) | each.id]
  WHERE turn IN $erased OR ($stated[turn] IS NOT NULL AND NOT toLower(fact.text) IN $stated[turn]))
RETURN DISTINCT fact.id AS id

// name: add_tombstones
UNWIND $ids AS id
MATCH (m:Memory {id: id} WHERE m.externalId IS NOT NULL)-[:RECORDED_IN]->(s)
MERGE (t:Tombstone {key: coalesce(m.threadKey, m.scopeKey) + ':' + m.externalId})
SET t += s {.userId, .agentId, .workflowId, .threadId, .runId, .haiId, .groupId}

// name: tombstones
UNWIND $externalIds AS id
MATCH (:Tombstone {key: $key + ':' + id})
RETURN id

// name: delete_tombstones
CALL () {
  MATCH (t:Tombstone {userId: $within.byUser}) RETURN t
  UNION ALL
  FILTER $within.byUser IS NULL
  MATCH (t:Tombstone) RETURN t
}
FILTER all(id IN keys($within.ids) WHERE t[id] = $within.ids[id])
  AND ($within.anyPartition OR coalesce(t.haiId, '') = coalesce($within.ids.haiId, ''))
DELETE t

// name: mark
// A fact that the rules read is erased with its last source, and all else with any source. The
// nodes get a label that the next steps can test cheaply, and that is never committed.
UNWIND $ids AS id
MATCH (m:Memory {id: id})
SET m:Erasing
WITH collect(m) AS given
CALL (given) {
  UNWIND given AS m
  MATCH (m)<-[:DERIVED_FROM*]-(drawn)
  WITH DISTINCT drawn
  WHERE drawn.kind <> 'fact' OR drawn.standing IS NOT NULL
    OR NOT EXISTS { (drawn)-[:DERIVED_FROM]->(:!Erasing) }
  SET drawn:Erasing
  RETURN collect(drawn.id) AS derived
}
RETURN size([m IN given WHERE NOT m.derived]) AS count, [m IN given | m.id] + derived AS ids

// name: relink_threads
// Joins the turns on either side of each gap.
UNWIND $ids AS id
MATCH (before:!Erasing)-[:NEXT]->(first:Memory {id: id})
MATCH (first) (()-[:NEXT]->(:Erasing))* ()-[:NEXT]->(after:!Erasing)
CREATE (before)-[:NEXT]->(after)

// name: relink_revisions
// What these memories changed passes to the next change in its chain that is not among them.
UNWIND $ids AS id
MATCH (gone:Memory {id: id})-[first:REVISES WHERE first.retires OR first.inChain]->
  (older WHERE NOT older.id IN $ids)
CALL (gone, first) {
  MATCH (gone) ((passed WHERE passed.id IN $ids)<-[later:REVISES {inChain: true}]-())+ (next)
  WHERE NOT next.id IN $ids AND
    // include: parts.same_chain
  RETURN next, later[-1] AS last, all(step IN [first] + later WHERE step.retires) AS isSure
}
CREATE (next)-[r:REVISES]->(older)
SET r = properties(first), r += last {.newerStart, .newerEnd}, r.retires = isSure, r.certain = isSure,
  r.confirmed = null

// name: relink_supersessions
// What a marked memory superseded passes to the next survivor, or else becomes current again.
UNWIND $ids AS id
MATCH (marked:Memory {id: id})-[:SUPERSEDES]->(m:!Erasing)
OPTIONAL MATCH (marked) (()<-[:SUPERSEDES]-(:Erasing))* ()<-[:SUPERSEDES]-(successor:!Erasing)
FOREACH (_ IN CASE WHEN successor IS NULL THEN [] ELSE [1] END | CREATE (successor)-[:SUPERSEDES]->(m))
RETURN
  // include: models.memory
  AS memory, successor.occurredAt AS supersededAt

// name: erase
// Returns the nodes that the erased memories referred to, for forget.delete_orphans.
UNWIND $ids AS id
MATCH (m:Memory {id: id})
WITH m, id,
  [(m)-[:MENTIONS|SAID_BY|IN_THREAD|RECORDED_IN]->(n) | elementId(n)] AS holders,
  [(m)<-[:DERIVED_FROM]-(fact:!Erasing) | fact.id] AS facts
CALL (id) { MATCH ()-[r:RELATES {memoryId: id}]->() DELETE r }
CALL (m) { MATCH (m)-[:HAS_STATEMENT|HAD_VERSION]->(part) DETACH DELETE part }
CALL (m) { MATCH (m)<-[:SHOWS]-(profile) DETACH DELETE profile }
CALL (m) { MATCH (m WHERE m.live)-[:IN_THREAD]->(t) REMOVE t.liveTokens }
DETACH DELETE m
RETURN holders, facts

// name: update_facts
// A fact that lost a source takes its date and its scopes from those that are left.
UNWIND $ids AS id
MATCH (fact:Memory {id: id})
CALL (fact) {
  MATCH (fact)-[:DERIVED_FROM]->(turn)
  WITH turn ORDER BY turn.occurredAt LIMIT 1
  SET fact += turn {.occurredAt, .utcOffset, .day}
}
MATCH (fact)-[r:RECORDED_IN]->(s)
WHERE NOT EXISTS { (fact)-[:DERIVED_FROM]->()-[:RECORDED_IN]->(s) }
DELETE r

// name: delete_orphans
// Entities, threads, scopes, users and groups go when nothing is left that refers to them. Returns the
// entities that stay and have aliases, with the names that are still in use.
CALL () {
  UNWIND $holders AS id
  MATCH (n) WHERE elementId(n) = id
  FILTER NOT EXISTS { (n)<-[:MENTIONS|SAID_BY|IN_THREAD|RECORDED_IN]-() }
  LET own = [(n)-[:OF_USER|OF_GROUP]->(owner) | owner]
  DETACH DELETE n
  WITH collect(own) AS lists
  UNWIND lists AS own
  UNWIND own AS owner
  WITH DISTINCT owner
  // A group's scopes have several stripes, so its own lock waits for a write that is joining it.
  SET owner.locked = true
  REMOVE owner.locked
  FILTER NOT EXISTS { (owner)--() }
  DELETE owner
}
UNWIND $holders AS id
MATCH (e) WHERE elementId(e) = id AND size(e.aliases) > 0
RETURN
  // include: parts.entity
  AS entity,
  COLLECT { MATCH (e)<-[r:MENTIONS]-() UNWIND r.names AS name RETURN DISTINCT name } AS names

// name: agent
// An agent that has no memory or workflow left, and its patterns.
CALL () { MATCH (p:Pattern {agentId: $id}) DELETE p }
MATCH (a:Agent {id: $id})
DELETE a

// name: warm_up
// Nothing outside that scope refers to what is in it.
MATCH (s:Scope {key: $key})<-[:RECORDED_IN]-(m)
OPTIONAL MATCH (m)-[:HAS_STATEMENT|MENTIONS|SAID_BY|IN_THREAD]->(part)
DETACH DELETE part, m, s
