// Runs by the hour of the day in which they were started, in UTC.
MATCH (r:Run)
RETURN r.createdAt.hour AS hour, count(r) AS runs, sum(toInteger(r.status = 'ERROR')) AS errors,
  sum(r.inputTokens + r.outputTokens) AS tokens
ORDER BY runs DESC, hour
