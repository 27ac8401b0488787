// Format 4: statements and pinned memories. The service splits older memories in the background.

CREATE INDEX memory_pinned IF NOT EXISTS FOR (m:Memory) ON (m.scopeKey, m.pinned);
CREATE INDEX statement_standing IF NOT EXISTS FOR (s:Statement) ON (s.scopeKey, s.standing);

CREATE VECTOR INDEX statement_vectors IF NOT EXISTS
FOR (s:Statement) ON s.embedding WITH [s.scopeKey, s.standing]
OPTIONS {indexConfig: {
  `vector.dimensions`: $dimensions,
  `vector.similarity_function`: 'cosine',
  `vector.quantization.type`: 'scalar'
}};

MATCH (s:Store {name: 'graphsvc'}) WHERE EXISTS { (:Memory) }
SET s.backfilledUpTo = '';
