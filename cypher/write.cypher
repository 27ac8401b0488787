// The steps of a write. They run in one transaction, after store.lock.

// name: open_scope
MERGE (s:Scope {key: $scope.key})
ON CREATE SET s = $scope
FOREACH (id IN [id IN [$scope.userId] WHERE id IS NOT NULL] |
  MERGE (u:User {id: id}) MERGE (s)-[:OF_USER]->(u))
FOREACH (id IN [id IN [$scope.agentId] WHERE id IS NOT NULL AND NOT (s)-[:OF_AGENT]->()] |
  MERGE (a:Agent {id: id}) CREATE (s)-[:OF_AGENT]->(a))
WITH count(*) AS done
// include: store.ping

// name: by_identity
UNWIND $identities AS identity
MATCH (m:Memory {identity: identity})
RETURN identity,
  // include: models.memory
  AS memory

// name: related
// What a write may merge with or supersede. A fact was last stated when its latest source was.
CALL () {
  UNWIND $identities AS identity MATCH (m:Memory {identity: identity}) RETURN m
  UNION
  UNWIND $slots AS slot MATCH (m:Memory {slot: slot}) RETURN m
  UNION
  UNWIND $ids AS id MATCH (:Memory {id: id})<-[:DERIVED_FROM*0..1]-(m) RETURN m
}
RETURN
  // include: models.memory
  AS memory,
  COLLECT { MATCH (m)-[:DERIVED_FROM]->(t) RETURN max(t.occurredAt) }[0] AS restatedAt,
  [(m)-[:DERIVED_FROM]->(t) | t.id] AS sources,
  [(m)<-[:SUPERSEDES]-(next) | next.id][0] AS successor

// name: open_thread
MERGE (t:Thread {key: $thread.key})
ON CREATE SET t = $thread
SET t.length = t.length + $count
RETURN t.length - $count AS start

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
  MERGE (e:Entity {key: entity.key})
  ON CREATE SET e = entity
  ON MATCH SET e.type = CASE WHEN e.type IN ['NAME', 'THING'] AND entity.type <> 'THING'
    THEN entity.type ELSE e.type END
}
CALL () {
  UNWIND $mentions AS link
  MATCH (m:Memory {id: link.memory}), (e:Entity {key: link.entity})
  CREATE (m)-[:MENTIONS]->(e)
}
CALL () {
  UNWIND $speakers AS link
  MATCH (m:Memory {id: link.memory}), (e:Entity {key: link.entity})
  CREATE (m)-[:SAID_BY]->(e)
  SET e.type = 'PERSON'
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
  CREATE (newer)-[:SUPERSEDES]->(older)
}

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
WITH t
UNWIND $ids AS id
MATCH (m:Memory {id: id})
SET m.live = false

// name: save_agent
MERGE (a:Agent {id: $agent.id})
SET a = $agent
RETURN a AS agent
