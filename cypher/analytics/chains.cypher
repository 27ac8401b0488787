// Each workflow that the end of another's run leads to, by the shortest way. A loop leads to its own start.
MATCH (first:Workflow WHERE EXISTS { (first)<-[:FOLLOWS]-(:Trigger {enabled: true}) })
MATCH path = SHORTEST 1 (first) (()<-[:FOLLOWS]-(:Trigger {enabled: true})-[:STARTS]->()){1,10} (last:Workflow)
WITH first, last, [node IN nodes(path) WHERE node:Workflow | node.name] AS names
RETURN first.id AS first, last.id AS last, size(names) - 1 AS links,
  reduce(chain = head(names), name IN tail(names) | chain + ' → ' + name) AS chain, first = last AS loop
ORDER BY links DESC, first, last
