// Pieces that other queries take in with "// include: parts.NAME". None runs alone.

// name: scopes_within
// Binds s to each scope that has all of $within. One of its first three ids picks the index.
CALL () {
  MATCH (s:Scope {userId: $within.byUser}) RETURN s
  UNION ALL
  MATCH (s:Scope {agentId: $within.byAgent}) RETURN s
  UNION ALL
  MATCH (s:Scope {workflowId: $within.byWorkflow}) RETURN s
}
FILTER all(id IN keys($within.ids) WHERE s[id] = $within.ids[id])
  AND ($within.anyPartition OR coalesce(s.haiId, '') = coalesce($within.ids.haiId, ''))

// name: in_key_scope
// m was recorded under all the ids of the caller's key, which are $keyScope.
(size(keys($keyScope)) = 0 OR EXISTS {
  (m)-[:RECORDED_IN]->(under WHERE all(name IN keys($keyScope) WHERE under[name] = $keyScope[name]))
})

// name: readable
// m is in the key's scope, or else is shared by the agent that the key names.
(
  // include: parts.in_key_scope
  OR (m.agentId = $keyScope.agentId AND coalesce(m.userId, m.threadId, m.runId) IS NULL
    AND coalesce(m.workflowId = $keyScope.workflowId, true)
    AND coalesce(m.haiId, '') = coalesce($keyScope.haiId, ''))
)

// name: visible
(m.expiresAt IS NULL OR m.expiresAt > $now) AND
// include: parts.readable

// name: filter
// A turn's layer depends on who asks: it is WORKING while it is live in the asking thread.
// include: parts.visible
AND ($filter.kinds IS NULL OR m.kind IN $filter.kinds)
AND ($filter.layers IS NULL
  OR CASE WHEN m.live AND m.threadKey = $threadKey THEN 'WORKING' ELSE m.layer END
     IN $filter.layers)
AND all(tag IN $filter.tags WHERE tag IN m.tags)
AND ($filter.since IS NULL OR m.occurredAt >= $filter.since)
AND ($filter.until IS NULL OR m.occurredAt <= $filter.until)
AND ($filter.heldAt IS NULL OR m.supersededAt IS NULL OR m.supersededAt > $filter.heldAt)

// name: outdated
// The spans of m's text that state a fact since superseded, each with that fact's id.
[(m)<-[d:DERIVED_FROM]-(fact WHERE fact.supersededAt <= $heldAt AND NOT fact.standalone)
  | [d.start, d.end, fact.id]]

// name: stale
// m is a summary or digest of something that has expired, or been superseded since m was made.
(m.derived AND m.standalone AND EXISTS {
  MATCH (m)-[:DERIVED_FROM]->+(source WHERE NOT source.derived)
  WHERE source.supersededAt IS NOT NULL OR source.expiresAt <= $now OR EXISTS {
    (source)<-[:DERIVED_FROM]-(fact WHERE NOT fact.standalone)<-[:SUPERSEDES]-(successor)
    WHERE successor.createdAt > m.createdAt
  }
})

// name: candidate
// What ranking needs of m, as a list: a map would send every key with every candidate.
// `sketch` is the quantized vector.
[
  m.id, m.sketch, m.fingerprint, m.threadKey, m.position, m.live, m.layer, m.level, m.role,
  m.speaker, m.day, m.occurredAt.epochSeconds, m.utcOffset, m.traits, m.confidence, m.accessCount,
  m.pinned,
  CASE WHEN NOT m.derived THEN null
    // A summary may have thousands of sources, and ranking asks only whether it has any.
    WHEN m.standalone THEN COLLECT { MATCH (m)-[:DERIVED_FROM]->(source) RETURN source.id LIMIT 1 }
    ELSE [(m)-[:DERIVED_FROM]->(source) | source.id] END,
  CASE WHEN m.statementRows IS NULL THEN [m.text, m.terms, m.derived] END,
  m.statementRows, m.statementTerms, m.statementVectors
]
