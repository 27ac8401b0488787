// From a question to candidates, and from the best candidates to whole memories.

// name: named
// The entities that have a word of the question in a name of theirs.
FILTER
  // include: store.is_current
LET named = COLLECT {
  UNWIND $entityQueries AS text
  CALL db.index.fulltext.queryNodes('entity_terms', text) YIELD node AS e
  WITH e ORDER BY e.key LIMIT 200
  RETURN {
    node: e,
    speaks: COUNT { (e)<-[:SAID_BY]-() } > 0,
    isNamed: e.type <> 'THING'
      AND any(name IN [e.folded] + coalesce(e.foldedAliases, []) WHERE $folded CONTAINS name),
    // Those whom the question names by what they are to this one: "my sister".
    tied: CASE WHEN size($roles) = 0 THEN []
      ELSE COLLECT {
        MATCH (e)-[r:RELATES WHERE r.predicate IN $roles]->(other)
        WHERE EXISTS { (fact:Memory {id: r.memoryId} WHERE fact.supersededAt IS NULL) }
        RETURN other ORDER BY r.memoryId DESC, other.key LIMIT 3
      } END
  }
}

// name: answer
RETURN candidates, [e IN named WHERE e.speaks OR size(e.tied) > 0
    OR (e.isNamed AND size(e.node.aliases) > 0) |
  [e.node.name, e.speaks, [other IN e.tied | other.name], coalesce(e.node.aliases, [])]] AS people

// name: by_words
// The candidates that need no vector, so that this runs while the question is being embedded.
// Each index applies the scope itself, so other users' memories cannot crowd these out.
// Ties go to the newest, and not by the order on disk, which a restore changes.
// include: search.named
CALL (named) {
  CALL (named) {
    CALL (named) {
      UNWIND $lucene AS text
      CALL db.index.fulltext.queryNodes('memory_tokens', text) YIELD node AS hit, score
      WHERE hit.validUntil > $nowMs OR
        // include: search.leads_to_replacement
      WITH hit, score LIMIT 2 * $depth
      WITH hit ORDER BY score DESC, hit.id DESC LIMIT $depth
      // include: search.leading
      UNION
      UNWIND (reduce(tied = [], e IN named | tied + e.tied) + [e IN named
        WHERE NOT e.speaks AND e.isNamed | e.node
      ])[..8] AS entity
      CALL (entity) {
        MATCH (entity)<-[:MENTIONS]-(hit WHERE hit.validUntil > $nowMs)
        WITH hit LIMIT 200
        RETURN hit ORDER BY hit.id DESC LIMIT $extra
      }
      RETURN hit, true AS leads, false AS hops
    }
    // include: search.neighbours
    RETURN m
    UNION
    // What is in every block.
    UNWIND ['HARD_LIMIT', 'GENERAL_INSTRUCTION'] AS class
    UNWIND $keys AS key
    CALL (class, key) {
      // include: parts.by_priority
      WHERE m.validUntil > $nowMs
      RETURN m LIMIT $depth
    }
    RETURN m
    UNION
    UNWIND ['HARD_LIMIT', 'GENERAL_INSTRUCTION'] AS class
    // include: parts.without_priority
    RETURN m
    UNION
    MATCH (m:Memory) USING INDEX m:Memory(scopeKey, pinned)
    WHERE m.scopeKey IN $keys AND m.pinned = true AND m.validUntil > $nowMs
    RETURN m ORDER BY m.occurredAt DESC, m.id DESC LIMIT $pins
  }
  // include: search.candidates
}
// include: search.answer

// name: by_meaning
// The rest of the candidates. $known has the ids that search.by_words gave.
// The index's scores, and what it misses, depend on how it was built. So it looks for three or
// four times as many, and the true cosine, which must read each vector, makes the cut.
CALL () {
  CALL () {
    MATCH (hit:Memory)
    SEARCH hit IN (
      VECTOR INDEX memory_vectors FOR $vector
      WHERE hit.scopeKey IN $keys AND hit.validUntil > $nowMs
      LIMIT 3 * $depth
    ) SCORE AS rough
    WITH hit, rough ORDER BY rough DESC LIMIT $depth + $extra
    WITH hit
    ORDER BY vector.similarity.cosine(hit.embedding, $vector) DESC, hit.id DESC LIMIT $depth
    // include: search.leading
    UNION
    // Notes, lessons and summaries have a quota of their own, since turns far outnumber them.
    MATCH (hit:Memory)
    SEARCH hit IN (
      VECTOR INDEX memory_vectors FOR $vector
      WHERE hit.scopeKey IN $keys AND hit.validUntil > $nowMs AND hit.standalone = true
      LIMIT 4 * $extra
    ) SCORE AS rough
    WITH hit, rough ORDER BY rough DESC LIMIT 2 * $extra
    RETURN hit, false AS leads, false AS hops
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
    RETURN hit, true AS leads, false AS hops
    UNION
    // What stands is often said in passing, and a long text has more to say than one vector holds.
    MATCH (s:Statement)
    SEARCH s IN (
      VECTOR INDEX statement_vectors FOR $vector WHERE s.scopeKey IN $keys LIMIT 4 * $extra
    ) SCORE AS rough
    WITH s ORDER BY vector.similarity.cosine(s.embedding, $vector) DESC, s.text LIMIT 3 * $extra
    WITH collect(s) AS nearest
    UNWIND nearest AS s
    MATCH (s)<-[:HAS_STATEMENT]-()<-[:REVISES*0..1]-(hit)
    RETURN hit, false AS leads, s IN nearest[..$hopping] AS hops
  }
  // include: search.neighbours
  RETURN m
}
FILTER NOT m.id IN $known
// include: search.candidates

// name: leads_to_replacement
// A note that a change has superseded is still found by its words, for a block to show that change.
($replaced AND hit.supersededAt IS NOT NULL AND hit.expiresAt IS NULL
  AND COUNT { (hit)<-[:REVISES]-() } > 0)

// name: leading
// Only the best hits bring their neighbours, which would otherwise be most of the candidates.
WITH collect(hit) AS hits
UNWIND hits AS hit
RETURN hit, hit IN hits[..$leading] AS leads, hit IN hits[..$hopping] AS hops

// name: neighbours
// A thread's turns, their facts, what revises them and what mentions their entities all have one
// scope, and so are in the cascade. Only a fact that holds for all of a user's work has a wider one.
CALL (hit, leads, hops) {
  RETURN hit AS m
  UNION ALL
  FILTER leads
  MATCH (hit WHERE NOT hit.standalone)-[:NEXT|DERIVED_FROM*1..2]->(m)
  WHERE NOT hit.derived OR m.scopeKey = hit.scopeKey
  RETURN m
  UNION ALL
  FILTER leads
  MATCH (hit)<-[:NEXT|REVISES]-(m) RETURN m
  UNION ALL
  // One hop: what else was said of the people and things that it names, by any of their names.
  FILTER hops AND coalesce(hit.role, '') <> 'assistant'
  MATCH (hit)-[:MENTIONS]->(e WHERE e.folded <> 'user' AND COUNT { (e)<-[:SAID_BY]-() } = 0)
  WITH e ORDER BY COUNT { (e)<-[:MENTIONS]-() }, e.key LIMIT $hopping
  CALL (e) {
    MATCH (e)<-[:MENTIONS]-(m)
    WITH m LIMIT 64
    WHERE NOT m.derived AND coalesce(m.role, '') <> 'assistant'
    RETURN m ORDER BY m.id DESC LIMIT $extra
  }
  RETURN m
}
WITH DISTINCT m

// name: candidates
FILTER m.validUntil > $nowMs OR any(hit IN [m] WHERE
  // include: search.leads_to_replacement
)
RETURN collect(
  // include: parts.candidate
) AS candidates

// name: shortlist
// Of the memories bound to m: the nearest, those that are in every block, and for each term the
// nearest that hold it. A memory is as near as its nearest statement.
WITH DISTINCT m
WHERE m.validUntil <> 0 AND
  // include: parts.filter
LET parts = [(m)-[:HAS_STATEMENT]->(part) | part]
WITH m, parts ORDER BY CASE WHEN m.readBy = $readBy
  THEN coll.max([each IN [m] + parts | vector.similarity.cosine(each.embedding, $vector)])
  ELSE 0 END DESC
WITH collect([
  m, ' ' + m.terms + ' ',
  m.pinned OR any(each IN parts WHERE each.standing IN ['HARD_LIMIT', 'GENERAL_INSTRUCTION'])
]) AS rows
UNWIND rows[..$depth * 2] + [row IN rows WHERE row[2]][..$depth] + reduce(found = [], term IN $terms |
  found + [row IN rows WHERE row[1] CONTAINS ' ' + term + ' '][..$depth]) AS row
WITH DISTINCT row[0] AS m
RETURN collect(
  // include: parts.candidate
) AS candidates

// name: under_key
// What was recorded under a key for one user's thread or run.
CALL () {
  MATCH (s:Scope) USING INDEX s:Scope(userId, threadId)
  WHERE s.userId = $keyScope.userId AND s.threadId = $keyScope.threadId
  RETURN s
  UNION
  MATCH (s:Scope) USING INDEX s:Scope(userId, runId)
  WHERE s.userId = $keyScope.userId AND s.runId = $keyScope.runId
  RETURN s
}
MATCH (s)<-[:RECORDED_IN]-(m)
WITH DISTINCT m LIMIT $limit
RETURN collect(elementId(m)) AS found

// name: narrow
// All that can pass the filter, by whichever index has fewer than $limit of them. Else null.
LET byTokens = COLLECT {
  UNWIND $facets AS text
  CALL db.index.fulltext.queryNodes('memory_tokens', text, {limit: $limit}) YIELD node
  RETURN elementId(node)
}
LET byTime = CASE WHEN size($facets) > 0 AND size(byTokens) < $limit THEN byTokens ELSE COLLECT {
  MATCH (m:Memory) USING INDEX m:Memory(scopeKey, occurredAt)
  WHERE m.scopeKey IN $keys AND m.occurredAt >= $since AND m.occurredAt <= $until
  RETURN elementId(m) LIMIT $limit
} END
RETURN CASE WHEN size(byTime) < $limit THEN byTime END AS found

// name: sample
// For a filter that many pass: the best hits that do. Null if too few of the $width nearest pass.
CALL () {
  MATCH (m:Memory)
  SEARCH m IN (
    VECTOR INDEX memory_vectors FOR $vector
    WHERE m.scopeKey IN $keys AND m.validUntil > $validAt
      AND m.day >= $firstDay AND m.day <= $lastDay
    LIMIT $width
  ) SCORE AS rough
  WITH m ORDER BY rough DESC
  RETURN collect(m) AS nearest
}
CALL (nearest) {
  CALL (nearest) {
    RETURN 'meaning' AS source, nearest AS hits
    UNION ALL
    RETURN 'statements' AS source, COLLECT {
      MATCH (s:Statement)
      SEARCH s IN (
        VECTOR INDEX statement_vectors FOR $vector WHERE s.scopeKey IN $keys LIMIT $width
      ) SCORE AS rough
      MATCH (s)<-[:HAS_STATEMENT]-(m)
      RETURN m ORDER BY rough DESC
    } AS hits
    UNION ALL
    RETURN 'words' AS source, COLLECT {
      UNWIND $lucene AS text
      CALL db.index.fulltext.queryNodes('memory_tokens', text, {limit: $width}) YIELD node
      RETURN node
    } AS hits
    UNION ALL
    RETURN 'standing' AS source, COLLECT {
      MATCH (m:Memory) USING INDEX m:Memory(scopeKey, pinned)
      WHERE m.scopeKey IN $keys AND m.pinned = true
      RETURN m ORDER BY m.occurredAt DESC
    } + COLLECT {
      MATCH (s:Statement) USING INDEX s:Statement(scopeKey, standing)
      WHERE s.scopeKey IN $keys AND s.standing IN ['HARD_LIMIT', 'GENERAL_INSTRUCTION']
      MATCH (s)<-[:HAS_STATEMENT]-(m)
      RETURN m ORDER BY m.occurredAt DESC
    } AS hits
  }
  CALL (hits) {
    UNWIND hits AS m
    FILTER
      // include: read.passes
    RETURN m LIMIT 2 * $depth
  }
  RETURN collect(DISTINCT elementId(m)) AS found, count(CASE source WHEN 'meaning' THEN m END) AS near
}
RETURN CASE WHEN near >= $depth OR size(nearest) < $width THEN found END AS found

// name: among
// include: search.named
CALL () {
  UNWIND $found AS id
  MATCH (m) WHERE elementId(m) = id AND m:Memory AND
    // include: parts.is_reached
  // include: search.shortlist
}
// include: search.answer

// name: within
// include: search.named
CALL () {
  // include: parts.reached
  // include: search.shortlist
}
// include: search.answer

// name: tail
// The last turns of the asking thread, the latest first.
MATCH (m:Memory) USING INDEX m:Memory(threadKey, position)
WHERE m.threadKey = $threadKey AND m.position >= 0
WITH m ORDER BY m.threadKey DESC, m.position DESC LIMIT $limit
WHERE
  // include: parts.filter
RETURN m.id AS id, CASE WHEN m.secret IS NULL THEN m.text ELSE '' END AS text, m.role AS role
ORDER BY m.position DESC

// name: changes
// Each span that has changed, or may have, comes with what stands now: the turn that said so and
// the span there, or else the later memory itself. A chain gives its last two steps, since the
// last may be a wrong guess.
UNWIND $ids AS id
MATCH (hit:Memory {id: id})
CALL (hit) {
  MATCH (hit)<-[first:REVISES]-(newer WHERE newer.occurredAt <= $heldAt)
  WHERE first.kind <> 'ADDS' AND coalesce(first.chance, 1) >= $least
  WITH first, newer AS next
  OPTIONAL CALL (first, next) {
    MATCH (next) (()<-[later:REVISES {inChain: true}]-(n WHERE n.occurredAt <= $heldAt))* (m)
    WHERE
      // include: parts.same_chain
      AND
      // include: parts.filter
    RETURN m, coalesce(later[-1], first) AS last ORDER BY size(later) DESC LIMIT 2
  }
  RETURN [first.start, first.end, first.certain, true, coalesce(first.chance, 0.5)] AS change, m,
    [last.newerStart, last.newerEnd] AS place
  ORDER BY first.certain DESC, first.chance DESC, m.occurredAt DESC, m.id DESC
  UNION ALL
  WITH hit AS m
  MATCH (m)<-[d:DERIVED_FROM]-(fact WHERE
    // include: parts.superseded_fact
  )
  WITH d AS read, fact AS old
  OPTIONAL CALL (old) {
    MATCH (old)<-[:SUPERSEDES*]-(latest)
    WHERE latest.occurredAt <= $heldAt
      AND (latest.supersededAt IS NULL OR latest.supersededAt > $heldAt)
    OPTIONAL MATCH (latest WHERE NOT latest.standalone AND latest.standing IS NULL)
      -[stated:DERIVED_FROM]->(source)
    WITH coalesce(source, latest) AS m, stated
    WHERE
      // include: parts.filter
    OPTIONAL MATCH (m WHERE stated IS NULL)-[said:REVISES]->()<-[:DERIVED_FROM]-(old)
    RETURN m,
      [coalesce(stated.start, said.newerStart), coalesce(stated.end, said.newerEnd)] AS place
    ORDER BY m.occurredAt LIMIT 1
  }
  RETURN [read.start, read.end, true, false, 1] AS change, m, place
}
WITH id, change, place,
  // include: models.memory
  AS successor, m.statementRows AS statements,
  // include: parts.outdated
  AS outdated
RETURN collect({
  id: id, change: change, place: place, successor: successor, statements: statements,
  outdated: outdated
}) AS changes

// name: load
// The whole of the few candidates that rank best.
CALL () {
  // include: search.memories
}
CALL () {
  // include: search.changes
}
RETURN found, changes

// name: memories
UNWIND $ids AS id
MATCH (hit:Memory {id: id})
// include: search.surroundings
WITH hit AS m, preceding, earlier, answer
RETURN collect({
  memory:
    // include: models.memory
  ,
  stale: m.kind IN ['summary', 'digest'] AND
    // include: parts.stale
  ,
  origins: CASE WHEN m.standing IS NULL THEN []
    ELSE [(m)-[d:DERIVED_FROM]->(turn) | [turn.id, d.start, d.end]] END,
  preceding: preceding,
  earlier: earlier,
  answer: answer
}) AS found

// name: surroundings
// What a line of `hit` may need from the turns around it.
CALL (hit) {
  MATCH (hit)<-[:NEXT]-(m WHERE m.validUntil > 0 AND m.supersededAt IS NULL)
  WHERE coalesce(m.speaker, m.role) <> coalesce(hit.speaker, hit.role) AND m.secret IS NULL AND
    // include: parts.visible
  RETURN collect(right(m.text, 200))[0] AS preceding
}
CALL (hit) {
  MATCH (hit WHERE hit.role = 'user' AND hit.speaker IS NULL)<-[:NEXT*1..4]-(m WHERE m.role = 'user')
  WITH m ORDER BY m.position DESC LIMIT 1
  WHERE size(m.text) <= 400 AND m.validUntil > 0 AND m.supersededAt IS NULL AND m.secret IS NULL AND
    // include: parts.visible
  RETURN collect(m.text)[0] AS earlier
}
CALL (hit) {
  MATCH (hit WHERE hit.role = 'assistant')-[:NEXT]->(m WHERE m.role <> 'assistant')
  WHERE m.supersededAt IS NULL AND
    // include: parts.visible
  RETURN collect(m.statementRows)[0] AS answer
}

// name: count_accesses
// In id order, so that two replicas lock the same nodes in the same order.
UNWIND $counts AS count
MATCH (m:Memory {id: count[0]})
SET m.accessedAt = $now
WITH m, count
SET m.accessCount = m.accessCount + count[1]
