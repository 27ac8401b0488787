# An on-call engineer, with an agent that has a runbook, and tools that answer in JSON.
notes:
  - |
    # Ledger service runbook

    ## Restarting
    Drain a node before you restart it: `kubectl drain $NODE --ignore-daemonsets --delete-emptydir-data --grace-period=120`.
    Never restart both replicas of the primary within ten minutes of each other.

    ## Queue backlog
    If the lag passes 50,000 messages, add consumers, unless the database's CPU is above 80%, in which case more consumers make it worse.

    ```sh
    kubectl -n ledger scale deploy/consumer --replicas=12
    ```

    ## Certificates
    They are renewed by cert-manager 30 days before they expire. A failed renewal almost always means that the DNS token has lapsed.

    ## Restoring a backup
    1. Stop the writers.
    2. Run `pgbackrest --stanza=ledger --type=time --target="$WHEN" --delta restore`.
    3. Check the row counts against the audit table.

    ## Paging
    | Severity | Who | Within |
    |---|---|---|
    | SEV1 | Primary and the duty director | 5 minutes |
    | SEV2 | Primary | 30 minutes |
    | SEV3 | A ticket | Next working day |

    ## After an incident
    The review is due in five working days, and names no individual.
  - The status page is edited at https://status.example.net/admin/incidents?team=ledger
  - Changes are frozen from 15 December to 5 January, except for security fixes that the duty director has approved.
  - Error LDG-4102 means that the idempotency key was reused with another body.
  - Error LDG-4120 means that the account is closed.
  - Grafana's read-only login is in the vault under observability/grafana.
  - "Rotate the signing key with: vault write -f transit/keys/ledger-sign/rotate && ./scripts/reload.sh --all --wait 30"
sessions:
  2026-04-03:
    - u: im on fish not bash so give me fish syntax for any shell stuff
    - a: Will do.
    - u: whats the state of the cluster
    - t: '{"cluster":"ledger-eu2","version":"1.31.4","nodes":9,"unschedulable":["ip-10-4-7-21"],"pending_pods":3}'
    - a: Nine nodes on 1.31.4, and one is cordoned.
  2026-05-22:
    - u: yesterdays outage was the connection pool, pgbouncer maxed at 200. bumped it to 400
    - a: Shall I add that to the review?
    - u: ya. also we dont use helm anymore, everything is kustomize
    - a: Noted.
    - u: find me the slow queries
    - a: "```sql\nSELECT query, mean_exec_time FROM pg_stat_statements ORDER BY mean_exec_time DESC LIMIT 10;\n```"
  2026-08-10:
    - u: pool is 600 now
    - a: Updated.
    - u: wen is my secondary this quarter, and shes in taipei so dont page her before 01:00 utc
    - a: Understood.
    - u: k thx
cases:
  code:
    take node 7 out for a reboot: ["--delete-emptydir-data --grace-period=120"]
    i need to roll the db back to 3am: ["--delta restore"]
    rotate the signing key: ["--all --wait 30"]
    customer is getting LDG-4102: [idempotency]
    link to update the status page: [team=ledger]
    which node was cordoned: [ip-10-4-7-21]
    what k8s version are we running: [1.31.4]
  document:
    consumers are way behind, what do i do: [above 80%]
    tls renewal failed: [DNS token]
    who do i wake for a sev1: [duty director]
    when is the postmortem due: [five working days]
    can i ship a feature on dec 20: [except for security fixes]
    how do i get into the dashboards: [observability/grafana]
  implicit:
    write a loop that pings every host: [fish]
    package the new exporter for the cluster: [kustomize]
    escalate this to my backup: [taipei]
  update:
    how big is the pgbouncer pool: ["600"]
  quiz:
    what caused the outage in may: [connection pool]
  assistant-said:
    that slow query sql again: [pg_stat_statements]
  smalltalk:
    cool cool: []
    what is a b-tree: []
    whats LDG-9977: []
