// From a question to candidates, and from the best candidates to whole memories.

// name: named
// The entities whose name begins with a word of the question.
FILTER
  // include: store.is_current
LET named = COLLECT {
  MATCH (e:Entity) USING INDEX SEEK e:Entity(scopeKey, firstWord)
  WHERE e.scopeKey IN $keys AND e.firstWord IN $words
  WITH e ORDER BY e.key LIMIT 200
  RETURN {
    node: e,
    speaks: COUNT { (e)<-[:SAID_BY]-() } > 0,
    // Those whom the question names by what they are to this one: "my sister".
    tied: CASE WHEN size($roles) = 0 THEN []
      ELSE COLLECT {
        MATCH (e)-[r:RELATES WHERE r.predicate IN $roles]->(other)
        RETURN other ORDER BY r.memoryId DESC, other.key LIMIT 3
      } END
  }
}

// name: answer
RETURN candidates, [e IN named WHERE e.speaks OR size(e.tied) > 0 |
  [e.node.name, e.speaks, [other IN e.tied | other.name]]] AS people

// name: by_words
// The candidates that need no vector, so that this runs while the question is being embedded.
// Each index applies the scope itself, so other users' memories cannot crowd these out.
// Ties go to the newest, and not by the order on disk, which a restore changes.
// include: search.named
CALL (named) {
  CALL (named) {
    UNWIND $lucene AS text
    CALL db.index.fulltext.queryNodes('memory_terms', text) YIELD node AS hit, score
    WHERE hit.validUntil > $nowMs
    WITH hit, score LIMIT 2 * $depth
    RETURN hit ORDER BY score DESC, hit.id DESC LIMIT $depth
    UNION
    UNWIND (reduce(tied = [], e IN named | tied + e.tied) + [e IN named
      WHERE NOT e.speaks AND e.node.type <> 'THING' AND $folded CONTAINS e.node.folded | e.node
    ])[..8] AS entity
    CALL (entity) {
      MATCH (entity)<-[:MENTIONS]-(hit WHERE hit.validUntil > $nowMs)
      WITH hit LIMIT 200
      RETURN hit ORDER BY hit.id DESC LIMIT $extra
    }
    RETURN hit
  }
  // include: search.neighbours
  // include: search.candidates
}
// include: search.answer

// name: by_meaning
// The rest of the candidates. $known has the ids that search.by_words gave.
// The index's scores, and what it misses, depend on how it was built. So it looks for four times
// as many, and the true cosine, which must read each vector, makes the cut among the better half.
CALL () {
  MATCH (hit:Memory)
  SEARCH hit IN (
    VECTOR INDEX memory_vectors FOR $vector
    WHERE hit.scopeKey IN $keys AND hit.validUntil > $nowMs
    LIMIT 4 * $depth
  ) SCORE AS rough
  WITH hit, rough ORDER BY rough DESC LIMIT 2 * $depth
  RETURN hit
  ORDER BY vector.similarity.cosine(hit.embedding, $vector) DESC, hit.id DESC LIMIT $depth
  UNION
  // Notes, lessons and summaries have a quota of their own, since turns far outnumber them.
  MATCH (hit:Memory)
  SEARCH hit IN (
    VECTOR INDEX memory_vectors FOR $vector
    WHERE hit.scopeKey IN $keys AND hit.validUntil > $nowMs AND hit.standalone = true
    LIMIT 4 * $extra
  ) SCORE AS rough
  WITH hit, rough ORDER BY rough DESC LIMIT 2 * $extra
  RETURN hit
  ORDER BY vector.similarity.cosine(hit.embedding, $vector) DESC, hit.id DESC LIMIT $extra
  UNION
  UNWIND $days AS days
  CALL (days) {
    MATCH (hit:Memory)
    SEARCH hit IN (
      VECTOR INDEX memory_vectors FOR $vector
      WHERE hit.scopeKey IN $keys AND hit.validUntil > $nowMs
        AND hit.day >= days[0] AND hit.day <= days[1]
      LIMIT 4 * $extra
    ) SCORE AS rough
    WITH hit, rough ORDER BY rough DESC LIMIT 2 * $extra
    RETURN hit
    ORDER BY vector.similarity.cosine(hit.embedding, $vector) DESC, hit.id DESC LIMIT $extra
  }
  RETURN hit
}
// include: search.neighbours
FILTER NOT m.id IN $known
// include: search.candidates

// name: neighbours
// A thread's turns and their facts all have one scope, so a hit's neighbours are in the cascade.
CALL (hit) {
  RETURN hit AS m
  UNION ALL
  MATCH (hit WHERE NOT hit.standalone)-[:NEXT|DERIVED_FROM*1..2]->(m) RETURN m
  UNION ALL
  MATCH (hit)<-[:NEXT]-(m) RETURN m
}
WITH DISTINCT m

// name: candidates
FILTER m.validUntil > $nowMs
RETURN collect(
  // include: parts.candidate
) AS candidates

// name: shortlist
// Of the memories bound to m: the nearest, and for each term the nearest that hold it.
WITH DISTINCT m
WHERE
  // include: parts.filter
WITH m ORDER BY vector.similarity.cosine(m.embedding, $vector) DESC
WITH collect([m, ' ' + m.terms + ' ']) AS rows
UNWIND rows[..$depth * 2] + reduce(found = [], term IN $terms |
  found + [row IN rows WHERE row[1] CONTAINS ' ' + term + ' '][..$depth]) AS row
WITH DISTINCT row[0] AS m
RETURN collect(
  // include: parts.candidate
) AS candidates

// name: cascade_filtered
// An exact scan, so that a filter loses nothing to an index's top-k cut.
// include: search.named
CALL () {
  MATCH (m:Memory) USING INDEX m:Memory(scopeKey)
  WHERE m.scopeKey IN $keys
  // include: search.shortlist
}
// include: search.answer

// name: within
// include: search.named
CALL () {
  // include: parts.scopes_within
  MATCH (s)<-[:RECORDED_IN]-(m)
  // include: search.shortlist
}
// include: search.answer

// name: load
// The whole of the few candidates that rank best, in the order given.
UNWIND $ids AS id
MATCH (m:Memory {id: id})
RETURN collect([
  // include: models.memory
  ,
  // include: parts.outdated
]) AS found

// name: stale
UNWIND $ids AS id
MATCH (m:Memory {id: id})
WHERE
  // include: parts.stale
RETURN id

// name: current_versions
// What stands now in place of each fact: the turn that said so, or else the memory itself.
UNWIND $ids AS id
MATCH (:Memory {id: id})<-[:SUPERSEDES*]-(latest)
WHERE latest.occurredAt <= $heldAt
  AND (latest.supersededAt IS NULL OR latest.supersededAt > $heldAt)
OPTIONAL MATCH (latest WHERE NOT latest.standalone)-[:DERIVED_FROM]->(source)
WITH id, coalesce(source, latest) AS m ORDER BY m.occurredAt
WHERE
  // include: parts.filter
WITH id, collect(m)[0] AS m
RETURN id,
  // include: models.memory
  AS memory,
  // include: parts.outdated
  AS outdated

// name: count_accesses
// In id order, so that two replicas lock the same nodes in the same order.
UNWIND $counts AS count
MATCH (m:Memory {id: count[0]})
SET m.accessedAt = $now
WITH m, count
SET m.accessCount = m.accessCount + count[1]
