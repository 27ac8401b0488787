// The steps of a write. They run in one transaction, after store.lock.

// name: open_scope
MERGE (s:Scope {key: $scope.key})
ON CREATE SET s = $scope
FOREACH (id IN [id IN [$scope.userId] WHERE id IS NOT NULL] |
  MERGE (u:User {id: id}) MERGE (s)-[:OF_USER]->(u))
FOREACH (id IN [id IN [$scope.groupId] WHERE id IS NOT NULL AND NOT (s)-[:OF_GROUP]->()] |
  MERGE (g:Group {id: id}) CREATE (s)-[:OF_GROUP]->(g))
FOREACH (id IN [id IN [$scope.agentId] WHERE id IS NOT NULL AND NOT (s)-[:OF_AGENT]->()] |
  MERGE (a:Agent {id: id}) CREATE (s)-[:OF_AGENT]->(a))
WITH count(*) AS done
// include: store.ping

// name: erased_run
MATCH (r:Run {id: $id} WHERE r.erased)
RETURN r.id AS id

// name: by_identity
UNWIND $identities AS identity
MATCH (m:Memory {identity: identity})
RETURN identity,
  // include: models.memory
  AS memory

// name: documents
MATCH (m:Memory) USING INDEX m:Memory(scopeKey, name)
WHERE m.scopeKey = $key AND m.name IN $names AND m.supersededAt IS NULL
RETURN m.id AS id

// name: link_copies
UNWIND $pairs AS pair
MATCH (copy:Memory {id: pair[0]}), (turn:Memory {id: pair[1]})
MERGE (copy)-[:COPY_OF]->(turn)

// name: existing
// The entities that a write may name, and the memories that it may merge with, revise or supersede.
// A fact was last stated when its latest source was.
CALL () {
  CALL () {
    UNWIND $entityQueries AS text
    CALL db.index.fulltext.queryNodes('entity_terms', text, {limit: 2000}) YIELD node AS e
    RETURN e
    UNION
    // One that has lost the name that its key was made from still holds that key.
    UNWIND $entityKeys AS key
    MATCH (e:Entity {key: key} WHERE e.terms IS NOT NULL)
    RETURN e
  }
  WITH e ORDER BY e.id
  RETURN collect(
    // include: parts.entity
  ) AS entities
}
CALL () {
  CALL () {
    UNWIND $identities AS identity MATCH (m:Memory {identity: identity}) RETURN m
    UNION
    UNWIND $ids AS id MATCH (:Memory {id: id})<-[:DERIVED_FROM*0..1]-(m)
    WHERE m.id = id OR NOT m.standalone
    RETURN m
  }
  WITH {
    memory:
      // include: models.memory
    ,
    restatedAt: COLLECT { MATCH (m)-[:DERIVED_FROM]->(t) RETURN max(t.occurredAt) }[0],
    sources: [(m)-[d:DERIVED_FROM]->(t) | [t.id, d.start, d.end]],
    successor: [(m)<-[:SUPERSEDES]-(next) | next.id][0],
    revisedBy: [(m)<-[:REVISES {inChain: true}]-(newer) | newer.id]
  } AS found
  RETURN collect(found) AS related
}
RETURN entities, related

// name: link_successors
// A successor that is superseded itself must be later, which rules out a cycle.
UNWIND $pairs AS pair
MATCH (older:Memory {id: pair[0]}), (newer:Memory {id: pair[1]})
WHERE older.supersededAt IS NOT NULL AND NOT EXISTS { (older)<-[:SUPERSEDES]-() }
  AND (newer.supersededAt IS NULL OR newer.occurredAt > older.occurredAt)
CREATE (newer)-[:SUPERSEDES {given: true}]->(older)

// name: open_thread
MERGE (t:Thread {key: $thread.key})
ON CREATE SET t = $thread
SET t.length = t.length + $count, t.liveTokens = t.liveTokens + $tokens
RETURN t.length - $count AS start, t.liveTokens IS NOT NULL AS measured

// name: measure_thread
MATCH (t:Thread {key: $threadKey})
SET t.liveTokens = $tokens

// name: update
// Before write.create, so that an identity is given up before another memory takes it.
UNWIND $changes AS change
MATCH (m:Memory {id: change.id})
SET m += change

// name: create
MATCH (s:Scope {key: $scopeKey})
UNWIND $rows AS row
CREATE (m:Memory)-[:RECORDED_IN]->(s)
SET m = row.properties
WITH m, row
CALL db.create.setNodeVectorProperty(m, 'embedding', row.vector)
// include: write.statements

// name: replace
// After rewrite.detach.
UNWIND $rows AS row
MATCH (m:Memory {id: row.properties.id})
SET m += row.properties
WITH m, row
CALL db.create.setNodeVectorProperty(m, 'embedding', row.vector)
// include: write.statements

// name: add_statements
WITH $row AS row
MATCH (m:Memory {id: row.id})
// include: write.statements

// name: statements
CALL (m, row) {
  UNWIND row.statements AS statement
  CREATE (m)-[:HAS_STATEMENT]->(made:Statement)
  SET made = statement.properties
  WITH made, statement
  CALL db.create.setNodeVectorProperty(made, 'embedding', statement.vector)
}

// name: chain_turns
// The turn before the first new one is the last that was not forgotten.
MATCH (t:Thread {key: $threadKey})
WITH t, COLLECT {
  MATCH (last:Memory) USING INDEX last:Memory(threadKey, position)
  WHERE last.threadKey = $threadKey AND last.position < $start
  RETURN last ORDER BY last.threadKey DESC, last.position DESC LIMIT 1
} AS before, COLLECT { UNWIND $ids AS id MATCH (m:Memory {id: id}) RETURN m } AS added
FOREACH (m IN added | CREATE (m)-[:IN_THREAD]->(t))
WITH before + added AS turns
UNWIND range(1, size(turns) - 1) AS i
WITH turns[i - 1] AS earlier, turns[i] AS later
CREATE (earlier)-[:NEXT]->(later)

// name: link
// Links find their entity by key, so they join the node that exists and not the one proposed.
CALL () {
  UNWIND $entities AS entity
  MERGE (e:Entity {key: entity.changes.key})
  ON CREATE SET e += entity.new
  SET e += entity.changes
}
CALL () {
  UNWIND $mentions AS link
  MATCH (m:Memory {id: link.memory}), (e:Entity {key: link.entity})
  CREATE (m)-[:MENTIONS {names: link.names}]->(e)
}
CALL () {
  UNWIND $speakers AS link
  MATCH (m:Memory {id: link.memory}), (e:Entity {key: link.entity})
  CREATE (m)-[:SAID_BY]->(e)
}
CALL () {
  UNWIND $relations AS link
  MATCH (subject:Entity {key: link.subject}), (object:Entity {key: link.object})
  CREATE (subject)-[r:RELATES]->(object)
  SET r = link.properties
}
CALL () {
  UNWIND $sources AS link
  MATCH (fact:Memory {id: link.fact}), (turn:Memory {id: link.turn})-[:RECORDED_IN]->(s)
  CREATE (fact)-[d:DERIVED_FROM]->(turn)
  SET d = link.properties
  MERGE (fact)-[:RECORDED_IN]->(s)
}
CALL () {
  UNWIND $supersessions AS link
  MATCH (newer:Memory {id: link.newer}), (older:Memory {id: link.older})
  CREATE (newer)-[r:SUPERSEDES]->(older)
  SET r = link.properties
}
CALL () {
  UNWIND $revisions AS link
  MATCH (newer:Memory {id: link.newer}), (older:Memory {id: link.older})
  // One at a time, since only the first likely change to a statement is in its chain.
  CALL (link, newer, older) {
    WITH EXISTS { (older)<-[:REVISES {inChain: true, start: link.properties.start}]-() } AS isTaken
    CREATE (newer)-[r:REVISES]->(older)
    SET r = link.properties, r.inChain = link.properties.inChain AND NOT isTaken
  }
}

// name: merge_entities
// Someone who was known only by their role turns out to be a named entity.
UNWIND $merges AS merge
MATCH (gone:Entity {key: merge[0]}), (kept:Entity {key: merge[1]})
CALL (gone, kept) {
  MATCH (m)-[old:MENTIONS]->(gone)
  MERGE (m)-[r:MENTIONS]->(kept)
  SET r.names = coalesce(r.names, []) + old.names
}
CALL (gone, kept) {
  MATCH (gone)-[old:RELATES]->(other) CREATE (kept)-[r:RELATES]->(other) SET r = properties(old)
}
CALL (gone, kept) {
  MATCH (other)-[old:RELATES]->(gone) CREATE (other)-[r:RELATES]->(kept) SET r = properties(old)
}
DETACH DELETE gone

// name: rename_entities
UNWIND $changes AS change
MATCH (e:Entity {key: change.key})
SET e += change

// name: derive
// A lesson that several runs have learned is recorded in each of them.
MATCH (s:Scope {key: $scopeKey})
UNWIND $ids AS id
MATCH (m:Memory {id: id})
MERGE (m)-[:RECORDED_IN]->(s)
WITH m
UNWIND $sources AS id
MATCH (source:Memory {id: id})
CREATE (m)-[:DERIVED_FROM]->(source)

// name: wipe
MATCH (t:Thread {key: $threadKey}), (summary:Memory {id: $summary})
CREATE (summary)-[:SUMMARIZES]->(t)
SET t.liveTokens = $liveTokens, t.liveFrom = $liveFrom
WITH t
UNWIND $ids AS id
MATCH (m:Memory {id: id})
SET m.live = false

// name: save_agent
MERGE (a:Agent {id: $agent.id})
SET a = $agent
RETURN a AS agent
