// API keys, and what the rules for a key with a scope ask of the graph.

// name: create
CREATE (k:ApiKey)
SET k = $key

// name: by_hash
MATCH (k:ApiKey {hash: $hash})
RETURN properties(k) AS key

// name: revoke
MATCH (n:ApiKey {id: $id})
WHERE n.revokedAt IS NULL AND
  // include: lists.in_key_scope
SET n.revokedAt = $now
CALL (n) {
  MATCH (t:Trigger {keyId: n.id})
  // include: triggers.pause
}
RETURN n.id AS id

// name: delete_of_user
MATCH (k:ApiKey {userId: $id})
DELETE k

// name: writable
// For each memory that the key can read, whether it is the key's own or only shared with it.
UNWIND $ids AS id
// A version's id is its memory's, a dot and a number.
MATCH (m:Memory {id: split(id, '.')[0]})
WHERE
  // include: parts.readable
RETURN id,
  // include: parts.in_key_scope
  AS writable

// name: foreign_turns
// A thread that was also written under other ids than the key's.
MATCH (:Thread {key: $threadKey})<-[:IN_THREAD|SUMMARIZES]-(m)
WHERE NOT
  // include: parts.in_key_scope
RETURN m.id AS id LIMIT 1
