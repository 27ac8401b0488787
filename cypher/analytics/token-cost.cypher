// Tokens by workflow, those of its hooks included. Reasoning is a part of output.
MATCH (w:Workflow)<-[:RUN_OF]-(r:Run)
UNWIND [r] + [(r)-[:CAUSED]->(d) | d] AS spender
WITH w, count(DISTINCT r) AS runs, sum(spender.inputTokens) AS input,
  sum(spender.outputTokens) AS output, sum(spender.reasoningTokens) AS reasoning
RETURN w.id AS workflow, w.name AS name, runs, input, output, reasoning, input + output AS total,
  round(1.0 * (input + output) / runs, 1) AS perRun
ORDER BY total DESC, workflow
