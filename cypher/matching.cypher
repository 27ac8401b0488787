// Lists by the conditions in $choice. It has alternatives, each a list of conditions that must all hold.

// name: holds
// Whether `value` meets the condition c. A negated one is met where there is no value.
coalesce(CASE c.operator
  WHEN 'present' THEN value IS NOT NULL
  WHEN 'in' THEN value IN c.value
  WHEN 'has' THEN any(each IN c.value WHERE each IN value)
  WHEN 'contains' THEN value CONTAINS c.value
  WHEN 'icontains' THEN toLower(value) CONTAINS toLower(c.value)
  WHEN 'within' THEN coalesce(value >= c.value[0], true) AND coalesce(value < c.value[1], true)
END, false) <> c.is_negated

// name: updated_at
coalesce(COLLECT { MATCH (m)-[:HAD_VERSION]->(old) RETURN max(old.replacedAt) }[0], m.occurredAt)

// name: matches
// Binds m to each memory that a caller stored and that meets the conditions, and s to its scope.
CALL () {
  MATCH (s:Scope WHERE s.userId IN $choice.anchors.userId) RETURN s
  UNION
  MATCH (s:Scope WHERE s.agentId IN $choice.anchors.agentId) RETURN s
  UNION
  MATCH (s:Scope WHERE s.workflowId IN $choice.anchors.workflowId) RETURN s
  UNION
  FILTER $choice.scans
  MATCH (s:Scope) RETURN s
}
LET clauses = [clause IN $choice.clauses WHERE all(c IN clause WHERE NOT c.isOfScope OR
  all(value IN [nullIf(s[c.field], $noOwner)] WHERE
    // include: matching.holds
  )
) | [c IN clause WHERE NOT c.isOfScope]]
FILTER size(clauses) > 0 AND coalesce(s.haiId, '') = coalesce($keyScope.haiId, '')
MATCH (s)<-[:RECORDED_IN]-(m WHERE NOT m.derived)
WHERE
  // include: parts.visible
  AND any(clause IN clauses WHERE all(c IN clause WHERE
    all(value IN [CASE WHEN c.field <> 'updatedAt' THEN m[c.field] ELSE
      // include: matching.updated_at
    END] WHERE
      // include: matching.holds
    )
  ))

// name: page
// include: matching.matches
WITH m ORDER BY m.occurredAt DESC, m.id DESC
WITH collect(m.id) AS ids
RETURN size(ids) AS count, ids[$skip..$skip + $limit] AS ids

// name: ids
// include: matching.matches
FILTER NOT $onlyOwn OR
  // include: parts.in_key_scope
WITH s, m LIMIT $limit
RETURN properties(s) AS scope, collect(m.id) AS ids

// name: owners
// include: matching.matches
WITH s, count(m) AS memories
UNWIND $names AS name
FILTER s[name] <> $noOwner
RETURN name, s[name] AS id, sum(memories) AS count ORDER BY name DESC, id

// name: by_id
UNWIND $ids AS id
MATCH (m:Memory {id: id} WHERE NOT m.derived)-[:RECORDED_IN]->(s)
WHERE
  // include: parts.visible
RETURN properties(s) AS scope,
  // include: matching.updated_at
  AS updatedAt,
  // include: models.memory
  AS memory
