// The store as a whole: its server, its format and its embedding model.

// name: version
CALL dbms.components() YIELD name, versions
WHERE name = 'Neo4j Kernel'
RETURN versions[0] AS version

// name: ping
RETURN true AS answers

// name: describe
MATCH (s:Store {name: 'graphsvc'})
RETURN s.format AS format, s.embeddingModel AS model, s.dimensions AS dimensions

// name: make_unique
// Ahead of the migrations, so that two copies that start together agree on one model.
CREATE CONSTRAINT store_name IF NOT EXISTS FOR (s:Store) REQUIRE s.name IS UNIQUE

// name: claim
MERGE (s:Store {name: 'graphsvc'})
ON CREATE SET s.format = 0, s.embeddingModel = $model, s.dimensions = $dimensions
RETURN s.format AS format, s.embeddingModel AS model, s.dimensions AS dimensions

// name: set_format
MATCH (s:Store {name: 'graphsvc'})
SET s.format = CASE WHEN s.format < $format THEN $format ELSE s.format END

// name: lock
// Writes for one owner take turns, which is what keeps merging and superseding free of races.
// Owners share a fixed set of lock nodes, so a lock is never deleted under someone who waits.
UNWIND $stripes AS stripe
MERGE (l:Lock {stripe: stripe})
SET l.takenAt = timestamp()
