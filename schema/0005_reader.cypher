// Format 5: the reader's labels and links, and profile blocks. Each memory names the models that
// have read it, and the service reads the others again in the background.

CREATE INDEX statement_priority IF NOT EXISTS
FOR (s:Statement) ON (s.scopeKey, s.standing, s.priority);

CREATE CONSTRAINT profile_key IF NOT EXISTS FOR (p:Profile) REQUIRE p.key IS UNIQUE;
CREATE INDEX profile_user IF NOT EXISTS FOR (p:Profile) ON (p.userId);
