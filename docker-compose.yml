# The service beside a Neo4j of its own. Set both secrets, and run: docker compose up
services:
  neo4j:
    image: neo4j:2026.08.1-community
    user: "7474:7474"
    restart: unless-stopped
    stop_grace_period: 1m
    # The image's own NEO4J_AUTH splits at "/" and refuses a password that has one. So it is set
    # here, with the command that the image would use. After the first start that changes nothing.
    entrypoint: ["tini", "-g", "--", "bash", "-euc"]
    command:
      - |
        neo4j-admin dbms set-initial-password -- "$$INITIAL_PASSWORD"
        unset INITIAL_PASSWORD
        exec /startup/docker-entrypoint.sh neo4j
    environment:
      INITIAL_PASSWORD: ${GRAPHSVC_NEO4J_PASSWORD:?choose a password of 8 or more characters}
      NEO4J_dbms_usage__report_enabled: "false"
      NEO4J_dbms_fleet__manager_enabled: "false"
      NEO4J_server_fleet__discovery_enabled: "false"
      NEO4J_client_allow__telemetry: "false"
      NEO4J_db_logs_query_parameter__logging__enabled: "false"
      NEO4J_db_tx__log_rotation_retention__policy: keep_none
      NEO4J_server_http_enabled: "false"
      NEO4J_internal_dbms_index_vector_standard__merge__factor: "4"
      NEO4J_internal_cypher_use__parameter__size: "false"
      NEO4J_server_memory_heap_max__size: 1g
      NEO4J_server_memory_pagecache_size: 512m
    volumes:
      - neo4j:/data
    healthcheck:
      test: ["CMD", "bash", "-c", "exec 3<>/dev/tcp/127.0.0.1/7687"]
      interval: 5s
      start_period: 5m

  graphsvc:
    build: .
    user: graphsvc
    restart: unless-stopped
    stop_grace_period: 150s
    depends_on:
      neo4j:
        condition: service_healthy
    environment:
      GRAPHSVC_NEO4J_URI: bolt://neo4j:7687
      GRAPHSVC_NEO4J_PASSWORD: ${GRAPHSVC_NEO4J_PASSWORD}
      GRAPHSVC_ADMIN_KEY: ${GRAPHSVC_ADMIN_KEY:?choose the key that callers will send}
      GRAPHSVC_ALLOWED_ORIGINS: ${GRAPHSVC_ALLOWED_ORIGINS:-}
    ports:
      - 127.0.0.1:8000:8000
    volumes:
      - models:/home/graphsvc/.cache
    healthcheck:
      test: ["CMD", "python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/readyz')"]
      interval: 10s
      start_period: 10m

volumes:
  neo4j:
  models:
