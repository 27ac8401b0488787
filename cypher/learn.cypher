// What the end of a run teaches. All but the last four run under the run's lock.

// name: notes
// The run's checkpoints, and the memories that showed them to it while it lasted.
MATCH (r:Run {id: $id})
RETURN COLLECT {
  MATCH (r)-[:NOTED]->(c) RETURN properties(c) ORDER BY c.position
} AS checkpoints, COLLECT {
  MATCH (s:Scope {key: $scopeKey})<-[:RECORDED_IN]-(m {kind: 'checkpoint', derived: true})
  RETURN {id: m.id, stripe: s.stripe}
} AS working

// name: postpone
MATCH (r:Run {id: $id})
SET r.learnAt = $at

// name: claim_postponed
// Of the replicas that find its lessons due, the first to lock the run gets them.
MATCH (r:Run {id: $id})
SET r.locked = true
REMOVE r.locked
WITH r, properties(r) AS run
FILTER run.learnAt <= $now
SET r.learnAt = null
RETURN run

// name: pattern_text
// The words are made here, so that the pattern's lock is held for one statement only.
// The counts come early, where no excerpt cuts them off.
SET m.text = p.workflowName + ': ' + CASE p.kind
  WHEN 'failure' THEN 'In ' + toString(p.runs) + ' runs the step ' + p.names + ' failed.'
  ELSE toString(p.successes) + ' of ' + toString(p.runs) + ' runs succeeded ('
    + toString(toInteger(round(100.0 * p.successes / p.runs))) + '%) with the steps ' + p.names + '.'
  END,
  m.metadata = '{"runs": ' + toString(p.runs) + ', "successes": ' + toString(p.successes) + '}'

// name: count
// Returns the patterns that recur and have no memory yet.
UNWIND $patterns AS pattern
MERGE (p:Pattern {key: pattern.key})
ON CREATE SET p += pattern {
  .userId, .agentId, .workflowId, .kind, .steps, .names, .gist, runs: 0, successes: 0, vetted: true
}
SET p.locked = true
REMOVE p.locked
SET p.runs = p.runs + 1, p.successes = p.successes + toInteger($won),
  p.workflowName = pattern.workflowName
CALL (p) {
  MATCH (p)-[:TOLD_BY]->(m)
  // include: learn.pattern_text
}
FILTER p.runs >= $recurs AND NOT EXISTS { (p)-[:TOLD_BY]->() }
RETURN p.key AS key, p.gist AS gist

// name: link_memory
MATCH (p:Pattern {key: $key}), (m:Memory {id: $memory})
CREATE (p)-[:TOLD_BY]->(m)
// include: learn.pattern_text

// name: vet_patterns
// Returns those that fail. A name is the agent's own if one of its workflows declares it, or a run
// with no user took it.
MATCH (p:Pattern WHERE p.vetted IS NULL)
SET p.vetted = all(name IN p.steps WHERE
  EXISTS { (:Agent {id: p.agentId})-[:OWNS]->()-[:HAS_STEP]->({name: name}) }
  OR EXISTS { MATCH (r:Run {agentId: p.agentId}) WHERE r.userId IS NULL AND name IN r.path })
FILTER NOT p.vetted
RETURN p.key AS key,
  [(p)-[:TOLD_BY]->(m)-[:RECORDED_IN]->(s) | {id: m.id, stripe: s.stripe}] AS memories

// name: delete_patterns_of_user
MATCH (p:Pattern {userId: $ids.userId})
WHERE all(name IN keys($ids) WHERE p[name] = $ids[name])
WITH p, p.key AS key,
  [(p)-[:TOLD_BY]->(m)-[:RECORDED_IN]->(s) | {id: m.id, stripe: s.stripe}] AS memories
DETACH DELETE p
RETURN key, memories

// name: delete_patterns
MATCH (p:Pattern WHERE p.key IN $keys)
DETACH DELETE p
