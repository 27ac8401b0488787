// Pieces that other queries take in with "// include: parts.NAME". None runs alone.

// name: scopes_within
// Binds s to each scope that has all of $within. Its narrowest id picks the index.
CALL () {
  MATCH (s:Scope {userId: $within.byUser}) RETURN s
  UNION ALL
  MATCH (s:Scope {groupId: $within.byGroup}) RETURN s
  UNION ALL
  MATCH (s:Scope {agentId: $within.byAgent}) RETURN s
  UNION ALL
  MATCH (s:Scope {workflowId: $within.byWorkflow}) RETURN s
}
FILTER
  // include: parts.is_within

// name: is_within
all(id IN keys($within.ids) WHERE s[id] = $within.ids[id])
AND ($within.anyPartition OR coalesce(s.haiId, '') = coalesce($within.ids.haiId, ''))

// name: is_reached
// What parts.reached would give, as a test of an m that an index has found.
(m.scopeKey IN $cascade OR ($within IS NOT NULL AND EXISTS {
  MATCH (m)-[:RECORDED_IN]->(s)
  WHERE
    // include: parts.is_within
}))

// name: reached
// Binds m to what was recorded under $within, or has a scope key in $cascade, and s to its scope.
CALL () {
  // include: parts.scopes_within
  MATCH (s)<-[:RECORDED_IN]-(m)
  RETURN s, m
  UNION ALL
  UNWIND $cascade AS key
  MATCH (m:Memory {scopeKey: key})-[:RECORDED_IN]->(s)
  RETURN s, m
}

// name: in_key_scope
// m was recorded under all the ids of the caller's key, which are $keyScope. What a user has
// shared with a group counts as recorded under that user.
(size(keys($keyScope)) = 0 OR EXISTS {
  (m)-[:RECORDED_IN]->(under WHERE all(name IN keys($keyScope) WHERE $keyScope[name] =
    coalesce(under[name], CASE name WHEN 'userId' THEN m.sharedBy END)))
})

// name: readable
// m is in the key's scope, or else is shared by the group or the agent that the key names.
(
  // include: parts.in_key_scope
  OR (coalesce(m.userId, m.threadId, m.runId) IS NULL
    AND coalesce(m.haiId, '') = coalesce($keyScope.haiId, '')
    AND CASE WHEN m.groupId IS NULL
      THEN m.agentId = $keyScope.agentId AND coalesce(m.workflowId, '') IN ['', $keyScope.workflowId]
      ELSE m.groupId = $keyScope.groupId AND coalesce(m.agentId = $keyScope.agentId, true)
        AND coalesce(m.workflowId = $keyScope.workflowId, true) END)
)

// name: visible
(m.expiresAt IS NULL OR m.expiresAt > $now) AND
// include: parts.readable

// name: filter
// A turn's layer depends on who asks: it is WORKING while it is live in the asking thread.
// include: parts.visible
AND ($filter.ids IS NULL OR m.id IN $filter.ids)
AND NOT ($filter.givenOnly AND m.derived)
AND ($filter.kinds IS NULL OR m.kind IN $filter.kinds)
AND ($filter.layers IS NULL
  OR CASE WHEN m.live AND m.threadKey = $threadKey THEN 'WORKING' ELSE m.layer END
     IN $filter.layers)
AND all(tag IN $filter.tags WHERE tag IN m.tags)
AND ($filter.since IS NULL OR m.occurredAt >= $filter.since)
AND ($filter.until IS NULL OR m.occurredAt <= $filter.until)
AND ($filter.heldAt IS NULL OR m.supersededAt IS NULL OR m.supersededAt > $filter.heldAt)

// name: outdated
// The spans of m's text that no longer hold, and whether that is only a link's guess. A revision
// knows the span better than a fact that was superseded with it.
[(m)<-[r:REVISES {retires: true}]-(newer WHERE newer.occurredAt <= $heldAt) | [r.start, r.end, true]]
+ [(m)<-[d:DERIVED_FROM]-(fact WHERE
  // include: parts.superseded_fact
) | [d.start, d.end, false]]

// name: superseded_fact
// `fact`, which d read from m, has been superseded, and not by a revision of m itself.
fact.supersededAt <= $heldAt AND NOT fact.standalone AND NOT EXISTS {
  (m)<-[own:REVISES {retires: true} WHERE own.start < d.end AND d.start < own.end]-()
}

// name: same_chain
// Each of the `later` revisions changes the statement that the one before, from `first`, made.
// Use it in a CALL that imports `first`. Otherwise Neo4j may list every path before it tests any,
// which takes exponential time, and 2026.08 fails on it in a subquery expression in an aggregation.
allReduce(
  at = first.newerStart,
  step IN later | CASE WHEN step.start = at THEN step.newerStart ELSE -1 END,
  at >= 0
)

// name: stale
// m is a summary or digest of something that has expired, or been changed since m was made.
(m.derived AND m.standalone AND EXISTS {
  MATCH (m)-[:DERIVED_FROM]->+(source WHERE NOT source.derived)
  WHERE source.supersededAt IS NOT NULL OR source.expiresAt <= $now
    OR source.editedAt > m.createdAt
    OR EXISTS { (source)<-[:REVISES {retires: true}]-(newer WHERE newer.createdAt > m.createdAt) }
    OR EXISTS {
    (source)<-[:DERIVED_FROM]-(fact WHERE NOT fact.standalone)<-[:SUPERSEDES]-(successor)
    WHERE successor.createdAt > m.createdAt
  }
})

// name: by_priority
// Binds s to the statements of `class` under `key`, and m to their memories. The index gives them
// in this order, so a LIMIT ends the search.
MATCH (s:Statement) USING INDEX s:Statement(scopeKey, standing, priority)
WHERE s.scopeKey = key AND s.standing = class AND s.priority IS NOT NULL
WITH s ORDER BY s.scopeKey DESC, s.standing DESC, s.priority DESC
MATCH (s)<-[:HAS_STATEMENT]-(m)

// name: without_priority
// Binds m to the newest memories with a statement of `class` that the backfill has yet to read.
CALL (class) {
  MATCH (store:Store {name: 'graphsvc'} WHERE store.backfilledUpTo IS NOT NULL)
  CALL (store, class) {
    MATCH (s:Statement) USING INDEX s:Statement(scopeKey, standing)
    WHERE s.scopeKey IN $keys AND s.standing = class AND s.priority IS NULL
    MATCH (s)<-[:HAS_STATEMENT]-(m)
    RETURN DISTINCT m ORDER BY m.occurredAt DESC, m.id DESC LIMIT $depth
  }
  RETURN m
}

// name: candidate
// What ranking needs of m, as a list: a map would send every key with every candidate.
// `sketch` is the quantized vector.
[
  m.id, m.sketch, m.fingerprint, m.threadKey, m.position, m.live, m.layer, m.level, m.role,
  m.speaker, m.day, m.occurredAt.epochSeconds, m.utcOffset, m.traits, m.confidence, m.accessCount,
  m.pinned,
  // A fact that the chat model wrote stands apart from its turns.
  CASE WHEN NOT m.derived OR m.standing IS NOT NULL THEN null
    // A summary may have thousands of sources, and ranking asks only whether it has any.
    WHEN m.standalone THEN COLLECT { MATCH (m)-[:DERIVED_FROM]->(source) RETURN source.id LIMIT 1 }
    ELSE [(m)-[:DERIVED_FROM]->(source) | source.id] END,
  m.readBy = $readBy,
  CASE WHEN m.statementRows IS NULL OR coalesce(m.readBy, '') <> $readBy
    THEN [m.text, m.terms, m.derived] END,
  [(m)<-[r:REVISES WHERE r.kind <> 'ADDS' AND r.chance > 0]-(newer)
    | [r.start, newer.id, r.newerStart, r.chance]],
  CASE WHEN m.role = 'assistant' THEN [] ELSE [(m)-[:MENTIONS]->(e) | e.folded] END,
  m.statementRows, m.statementTerms, m.statementVectors
]

// name: entity
// What entity resolution needs of e.
e {.key, .name, .aliases, .type, speaks: COUNT { (e)<-[:SAID_BY]-() } > 0}

// name: shown_entity
// e's properties. A key for one thread or run sees only the names that its own memories use.
CASE WHEN coalesce($keyScope.threadId, $keyScope.runId) IS NULL OR coalesce(e.aliases, []) = []
THEN properties(e) ELSE [own IN [COLLECT {
  MATCH (e)<-[mention:MENTIONS]-()-[:RECORDED_IN]->(under)
  WHERE all(name IN keys($keyScope) WHERE under[name] = $keyScope[name])
  UNWIND mention.names AS name
  RETURN DISTINCT name ORDER BY name = e.name DESC, name
}] | e {
  .*, name: coalesce(own[0], e.name), folded: toLower(coalesce(own[0], e.name)),
  aliases: own[1..], foldedAliases: [name IN own[1..] | toLower(name)]
}][0] END
