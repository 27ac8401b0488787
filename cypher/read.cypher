// Reads by id, and lists. Those that take $ids serve the API's data loaders.

// name: memories
UNWIND $ids AS id
MATCH (m:Memory {id: id})
WHERE
  // include: parts.visible
RETURN id,
  // include: models.memory
  AS memory

// name: sources
UNWIND $ids AS id
MATCH (:Memory {id: id})-[:DERIVED_FROM]->(m)
WHERE
  // include: parts.visible
RETURN id,
  // include: models.memory
  AS memory
ORDER BY m.occurredAt, m.id

// name: successors
UNWIND $ids AS id
MATCH (:Memory {id: id})<-[:SUPERSEDES]-(m)
WHERE
  // include: parts.visible
RETURN id,
  // include: models.memory
  AS memory

// name: with_sources
// Expired or not. `sources` are the turns that stand for it in a block, if it is the rules' fact.
MATCH (m:Memory {id: $id})
WHERE
  // include: parts.readable
RETURN
  // include: models.memory
  AS memory,
  [(m WHERE NOT m.standalone AND m.standing IS NULL)-[:DERIVED_FROM]->(turn) | turn.id] AS sources

// name: history
// Its versions, and what it superseded. A turn supersedes through its revisions.
UNWIND $ids AS id
MATCH (head:Memory {id: id})
CALL (head) {
  CALL (head) {
    MATCH (head)-[:SUPERSEDES]->*(m) RETURN m
    UNION
    MATCH (head)-[:REVISES {retires: true}]->+(m) RETURN DISTINCT m
  }
  FILTER
    // include: parts.visible
  UNWIND [null] + [(m)-[:HAD_VERSION]->(version) | version] AS version
  FILTER (m <> head OR version IS NOT NULL) AND (m.derived = head.derived OR m.standalone)
  RETURN m, version
  ORDER BY m = head DESC, m.occurredAt DESC, m.id DESC, version.position DESC LIMIT $limit
}
RETURN id, properties(version) AS version,
  // include: models.memory
  AS memory

// name: ends
[m IN [older, newer] |
  // include: models.memory
] AS ends

// name: shown_links
FILTER coalesce(link.chance, 1) >= $least AND all(m IN [older, newer] WHERE
  // include: parts.visible
)

// name: revisions
UNWIND $ids AS id
MATCH (newer:Memory {id: id})-[r:REVISES]->(older)
LET link = properties(r)
// include: read.shown_links
RETURN id, link,
  // include: read.ends
ORDER BY older.occurredAt DESC, older.id DESC

// name: revised_by
// A turn is also changed by whatever supersedes one of its facts, which is no link.
UNWIND $ids AS id
MATCH (older:Memory {id: id})
CALL (older) {
  MATCH (older)<-[r:REVISES]-(newer)
  RETURN newer, properties(r) AS link
  UNION ALL
  WITH older AS m
  MATCH (m)<-[d:DERIVED_FROM]-(fact WHERE
    // include: parts.superseded_fact
  )<-[:SUPERSEDES]-(newer)
  RETURN newer, d {.start, .end, kind: 'REPLACES', certain: true} AS link
}
// include: read.shown_links
RETURN id, link,
  // include: read.ends
ORDER BY newer.occurredAt, newer.id

// name: revisions_reached
// include: parts.reached
WITH DISTINCT m AS newer
MATCH (newer)-[r:REVISES]->(older)
LET link = properties(r)
// include: read.shown_links
WITH older, newer, link ORDER BY newer.occurredAt DESC, newer.id DESC LIMIT $first
RETURN link,
  // include: read.ends

// name: ids_by_words
// Those that the scope sees come first, then what a caller stored, and then the shortest.
// include: parts.reached
WITH DISTINCT m
WHERE (toLower(m.text) CONTAINS $words OR (size($terms) > 0
  AND all(term IN $terms WHERE ' ' + m.terms + ' ' CONTAINS ' ' + term + ' '))) AND
  // include: parts.readable
RETURN m.id AS id
ORDER BY m.scopeKey IN $cascade DESC, m.derived, size(m.text), m.id DESC LIMIT $first

// name: namesakes
// Each entity, and those that share a name with it in its user's other scopes.
UNWIND $ids AS id
MATCH (own:Entity {id: id})
LET userId = COLLECT { MATCH (own)<-[:MENTIONS|SAID_BY]-(m) RETURN m.userId LIMIT 1 }[0]
WITH userId, collect(own) AS asked
LET known = COLLECT {
  MATCH (s:Scope {userId: userId})<-[:RECORDED_IN]-(m)-[:MENTIONS|SAID_BY]->(e)
  WHERE
    // include: parts.visible
  RETURN DISTINCT e
}
UNWIND asked AS own
LET names = [own.folded] + coalesce(own.foldedAliases, [])
RETURN own.id AS id, [e IN [own] + [e IN known WHERE e.scopeKey <> own.scopeKey
    AND any(name IN [e.folded] + coalesce(e.foldedAliases, []) WHERE name IN names)] |
  [e.id, e.scopeKey,
    // include: parts.entity
  ]
] AS entities

// name: mentioned
UNWIND $ids AS id
MATCH (:Memory {id: id})-[:MENTIONS]->(e)
RETURN id,
  // include: parts.shown_entity
  AS entity ORDER BY entity.name

// name: relations
// A relation's source is the turn that first stated it, or the memory that a caller stored.
UNWIND $ids AS id
MATCH (e:Entity {id: id})
CALL (e) {
  MATCH (e)-[r:RELATES]-()
  MATCH (m:Memory {id: r.memoryId})
  WITH r, m, m.supersededAt IS NULL AND NOT EXISTS {
    (m)<-[change:REVISES {retires: true} WHERE change.start <= r.at < change.end]-()
  } AS current
  WHERE ($history OR (current AND NOT
    // include: parts.stale
  )) AND
    // include: parts.visible
  RETURN r, current, m AS fact ORDER BY m.occurredAt DESC, m.id DESC LIMIT $first
}
WITH id, r, current, coalesce(COLLECT {
  MATCH (fact WHERE NOT fact.standalone)-[:DERIVED_FROM]->(m)
  WHERE
    // include: parts.readable
  RETURN m ORDER BY m.occurredAt, m.id LIMIT 1
}[0], fact) AS m
RETURN id, r.predicate AS predicate, current, [e IN [startNode(r), endNode(r)] |
  // include: parts.shown_entity
] AS ends,
  // include: models.memory
  AS memory

// name: page
// Newest first, from the key of the last one seen. Ids grow with time, and break ties.
FILTER $after IS NULL OR m.occurredAt < $after[0] OR (m.occurredAt = $after[0] AND m.id < $after[1])
WITH m ORDER BY m.occurredAt DESC, m.id DESC LIMIT $limit
RETURN
  // include: models.memory
  AS memory

// name: within
// include: parts.reached
WITH DISTINCT m
WHERE
  // include: parts.filter

// name: memory_page
// include: read.within
// include: read.page

// name: ids_within
// The ids that the memories under $within may carry, unless there are fewer than $listed memories.
// A memory has some of the ids that it was recorded under, and seldom a thread's or a run's.
// include: parts.scopes_within
WITH collect(s) AS scopes
FILTER COUNT { UNWIND scopes AS s MATCH (s)<-[r:RECORDED_IN]-() RETURN r LIMIT $listed } = $listed
UNWIND scopes AS s
LET own = CASE WHEN EXISTS { (:Memory {scopeKey: s.key}) } THEN s END
RETURN DISTINCT s {
  .userId, .agentId, .workflowId, .groupId, .haiId, threadId: own.threadId, runId: own.runId
} AS ids LIMIT $most

// name: indexed_page
// Where few memories have the filter's $facets, the keyword index lists them. Otherwise each key's
// memories are read from the newest, until the page is full.
LET listed = COLLECT {
  UNWIND $facets AS text
  CALL db.index.fulltext.queryNodes('memory_tokens', text, {limit: $listed}) YIELD node
  RETURN node
}
LET isListed = size($facets) > 0 AND size(listed) < $listed
CALL (listed, isListed) {
  FILTER isListed
  UNWIND listed AS m
  FILTER
    // include: read.passes
  RETURN m
  UNION ALL
  FILTER NOT isListed
  UNWIND $keys AS key
  CALL (key) {
    MATCH (m:Memory) USING INDEX m:Memory(scopeKey, occurredAt)
    WHERE m.scopeKey = key AND m.occurredAt >= $since AND m.occurredAt <= $until
      AND m.occurredAt <= coalesce($after[0], $until)
    WITH m ORDER BY m.scopeKey DESC, m.occurredAt DESC, m.id DESC
    FILTER ($after IS NULL OR m.occurredAt < $after[0] OR m.id < $after[1]) AND
      // include: read.passes
    RETURN m LIMIT $limit
  }
  RETURN m
}
// include: read.page

// name: passes
// include: parts.is_reached
AND
// include: parts.filter

// name: memory_count
// include: read.within
RETURN count(m) AS count

// name: entity_memory_pages
UNWIND $ids AS id
CALL (id) {
  MATCH (:Entity {id: id})<-[:MENTIONS]-(m)
  WHERE
    // include: parts.visible
  // include: read.page
}
RETURN id, memory

// name: entity_memory_counts
UNWIND $ids AS id
RETURN id, COUNT {
  MATCH (:Entity {id: id})<-[:MENTIONS]-(m)
  WHERE
    // include: parts.visible
} AS count

// name: entities_within
// Through the memories, so that an entity of expired memories alone is not shown.
// include: parts.reached
MATCH (m)-[:MENTIONS|SAID_BY]->(e)
WHERE
  // include: parts.visible
WITH DISTINCT e
WITH
  // include: parts.shown_entity
  AS e
WHERE any(name IN [e.folded] + coalesce(e.foldedAliases, [])
  WHERE ($name IS NULL OR name = $name) AND ($part IS NULL OR name CONTAINS $part))

// name: entity_page
// include: read.entities_within
FILTER $after IS NULL OR e.folded > $after[0] OR (e.folded = $after[0] AND e.id > $after[1])
RETURN e AS entity ORDER BY e.folded, e.id LIMIT $limit

// name: entity_count
// include: read.entities_within
RETURN count(e) AS count

// name: users
// A key sees the users that have a scope within its own.
MATCH (u:User WHERE u.id > $after AND u.id = coalesce($keyScope.userId, u.id))
LET scopes = COLLECT {
  MATCH (u)<-[:OF_USER]-(n) WHERE
    // include: lists.in_key_scope
  RETURN n
}
FILTER size(scopes) > 0

// name: user_page
// include: read.users
WITH u, scopes ORDER BY u.id LIMIT $limit
CALL (scopes) {
  UNWIND scopes AS s
  MATCH (s)<-[:RECORDED_IN]-(m WHERE m.expiresAt IS NULL OR m.expiresAt > $now)
  RETURN count(DISTINCT m) AS memories, max(CASE WHEN NOT m.derived THEN m.occurredAt END) AS lastAt
}
RETURN u.id AS id, memories, lastAt ORDER BY id

// name: user_count
// include: read.users
RETURN count(u) AS count

// name: groups
MATCH (g:Group WHERE g.id > $after AND g.id = coalesce($keyScope.groupId, g.id))
WHERE EXISTS {
  MATCH (g)<-[:OF_GROUP]-(n) WHERE
    // include: lists.in_key_scope
} OR g.id = $keyScope.groupId

// name: group_page
// include: read.groups
WITH g ORDER BY g.id LIMIT $limit
RETURN g.id AS id, COUNT {
  MATCH (g)<-[:OF_GROUP]-(n WHERE n.userId IS NOT NULL) WHERE
    // include: lists.in_key_scope
  RETURN DISTINCT n.userId
} AS members, COUNT {
  MATCH (g)<-[:OF_GROUP]-(s WHERE s.userId IS NULL)<-[:RECORDED_IN]-(m WHERE NOT m.derived) WHERE
    // include: parts.visible
} AS memories ORDER BY id

// name: group_count
// include: read.groups
RETURN count(g) AS count

// name: documents
// With no $keys, those of every scope.
CALL () {
  MATCH (m:Memory) USING INDEX m:Memory(scopeKey, name)
  WHERE m.scopeKey IN coalesce($keys, []) AND m.name >= $after[0]
  RETURN m
  UNION ALL
  FILTER $keys IS NULL
  MATCH (m:Memory) USING INDEX m:Memory(scopeKey, name)
  WHERE m.scopeKey IS NOT NULL AND m.name >= $after[0]
  RETURN m
}
FILTER (m.name > $after[0] OR m.id > $after[1]) AND m.supersededAt IS NULL AND
  // include: parts.visible

// name: document_page
// include: read.documents
WITH m ORDER BY m.name, m.id LIMIT $limit
RETURN
  // include: models.memory
  AS memory

// name: document_count
// include: read.documents
RETURN count(m) AS count

// name: threads
// include: parts.reached
MATCH (m)-[:IN_THREAD]->(t)
WHERE
  // include: parts.in_key_scope
WITH t, count(DISTINCT m) AS turns, max(m.occurredAt) AS lastAt, min(s.key) AS first

// name: thread_page
// include: read.threads
FILTER $after IS NULL OR lastAt < $after[0] OR (lastAt = $after[0] AND t.key < $after[1])
WITH t, turns, lastAt, first ORDER BY lastAt DESC, t.key DESC LIMIT $limit
MATCH (s:Scope {key: first})
RETURN t.key AS key, turns, lastAt, properties(s) AS scope ORDER BY lastAt DESC, key DESC

// name: thread_count
// include: read.threads
RETURN count(t) AS count

// name: by_external_id
MATCH (m:Memory) USING INDEX m:Memory(scopeKey, externalId)
WHERE m.scopeKey = $key AND m.externalId IN $externalIds AND m.standalone
RETURN
  // include: models.memory
  AS memory
ORDER BY m.occurredAt, m.id

// name: without_successor
// Only an import stores a memory that is superseded by nothing.
MATCH (m:Memory {scopeKey: $key, standalone: true})
WHERE m.supersededAt IS NOT NULL AND NOT EXISTS { (m)<-[:SUPERSEDES]-() }
RETURN
  // include: models.memory
  AS memory

// name: thread
// Unless $whole, the turns are read only where their size is not known.
MATCH (t:Thread {key: $threadKey})
LET tokens = CASE WHEN NOT $whole THEN t.liveTokens END
LET start = CASE WHEN tokens IS NULL THEN coalesce(t.liveFrom, 0) ELSE 2147483647 END
RETURN tokens, COLLECT {
  MATCH (m:Memory) USING INDEX m:Memory(threadKey, position)
  WHERE m.threadKey = $threadKey AND m.position >= start AND m.live
  WITH m ORDER BY m.position
  RETURN [
    // include: models.memory
    ,
    // include: parts.outdated
  ]
} AS messages, COLLECT {
  MATCH (t)<-[:SUMMARIZES]-(m WHERE m.supersededAt IS NULL)
  WITH m ORDER BY m.id DESC LIMIT 1
  RETURN
    // include: models.memory
}[0] AS summary

// name: thread_of_history
// The thread that has the most of these turns, or else $threadKey, and its turns after the last one.
MATCH (m:Memory) USING INDEX m:Memory(scopeKey, externalId)
WHERE m.scopeKey = $scopeKey AND m.externalId IN $externalIds
  AND m.threadKey = coalesce($threadKey, m.threadKey) AND
  // include: parts.in_key_scope
WITH m ORDER BY m.position
WITH m.threadKey AS key, collect(m) AS turns
ORDER BY size(turns) DESC, turns[-1].id DESC LIMIT 1
MATCH (t:Thread {key: key})
LET last = turns[-1].position
RETURN t.name AS name, [m IN turns | [m.externalId, m.metadata IS NOT NULL]] AS turns, COLLECT {
  MATCH (m:Memory) USING INDEX m:Memory(threadKey, position)
  WHERE m.threadKey = key AND m.position > last
  RETURN [m.id, coalesce(m.externalId, m.id), m.role] ORDER BY m.position LIMIT $limit
} AS later
