# A backend developer, and the team's notes for a coding agent.
notes:
  - "Build the release image with: docker buildx build --platform linux/amd64,linux/arm64 --build-arg GIT_SHA=$(git rev-parse HEAD) -t registry.example.org/tern/api:latest --push ."
  - To restore last night's dump run `pg_restore --clean --if-exists --no-owner --jobs 4 -d tern_dev /backups/nightly/tern.dump && make migrate`
  - "Copy the media to the mirror with rsync -avz --delete --exclude '.cache/' --exclude 'originals/' /srv/media/ mirror:/srv/media/"
  - Session handling is in internal/auth/session_store.go, in func RotateToken(); expiry is set by SESSION_TTL_HOURS.
  - Keep grpc-go at v1.62.1 in the gateway. 1.63 drops keepalive pings behind our load balancer.
  - Alert A1170 means the ingest queue is over 80% full. Scale the consumers first.
  - Alert A1710 means the TLS handshake to the ledger is failing. Check the client certificate.
  - "The tracing UI is at https://traces.example.org/search?service=tern-api&lookback=2h&minDuration=500ms"
  - Schema changes may be merged on a weekday before 15:00, provided that a database owner has reviewed them and the change has been run against a copy of production.
  - We format with gofumpt, never plain gofmt. The Go version is 1.23.4.
  - 'Rate limiter config: {"name": "public_api", "burst": 40, "per_second": 15, "override_header": "X-Tern-Burst", "owner": "platform"}'
  - Uploads are limited to 25 MB.
  - Uploads are now limited to 100 MB.
  - "# Operations handbook\n\n## Access\n\nThis section is reviewed each quarter by the platform team, and questions about access go to the platform channel. Record every change to access in the operations log, with your name and the time.\n\nProduction shells go through the bastion. Request a four-hour grant with `ternctl access request --env prod --reason TICKET`.\n\n## Disk space\n\nThis section is reviewed each quarter by the platform team, and questions about disk space go to the platform channel. Record every change to disk space in the operations log, with your name and the time.\n\nWhen a node passes 90%:\n\n1. Find the largest directories with `du -xh /var | sort -h | tail`.\n2. Prune old images.\n3. If that is not enough, grow the volume by 50 GB.\n\n## Search index\n\nThis section is reviewed each quarter by the platform team, and questions about the search index go to the platform channel. Record every change to the search index in the operations log, with your name and the time.\n\nRebuild it from the primary:\n\n```sh\nternctl search reindex --source primary --batch 5000 --swap-alias\n```\n\nIt takes about forty minutes.\n\n## Secrets\n\nThis section is reviewed each quarter by the platform team, and questions about secrets go to the platform channel. Record every change to secrets in the operations log, with your name and the time.\n\nSigning keys are rotated every 90 days. If one leaks, revoke it with `vault lease revoke -prefix tern/signing` and page security.\n\n## Releases\n\nThis section is reviewed each quarter by the platform team, and questions about releases go to the platform channel. Record every change to releases in the operations log, with your name and the time.\n\nA canary takes 5% of traffic for twenty minutes. Abort it with `argo rollouts abort tern-api -n prod`.\n\n## Backups\n\nThis section is reviewed each quarter by the platform team, and questions about backups go to the platform channel. Record every change to backups in the operations log, with your name and the time.\n\nSnapshots are kept for 35 days, and monthly archives for seven years."
sessions:
  2026-09-03:
    - u: "tests blow up with this\n\n```\npanic: assignment to entry in nil map\n\tinternal/cache/lru.go:88\n```"
    - a: "`entries` is never initialised when the size is zero. Make the map in the constructor:\n\n```go\nc.entries = make(map[string]*node, max(size, 1))\n```\n\nThen rerun the package."
    - u: fixed, went in as MR 5120
  2026-10-14:
    - u: I'm on NixOS with nushell and helix. No apt or brew commands please.
    - a: Understood.
    - u: how do I profile just the ingest benchmark
    - a: "Run:\n\n```sh\ngo test ./internal/ingest -run '^$' -bench BenchmarkBatch -cpuprofile cpu.out -benchtime 20s\n```"
    - u: Never rebase a shared branch, and commit messages follow conventional commits.
    - a: Noted.
  2026-11-09:
    - u: check build 77310
    - t: '{"id":"77310","branch":"feat/quota","state":"failed","step":"integration","runner":"ci-arm-04","duration_s":812}'
    - a: Build 77310 failed in the integration step.
    - u: and 77301?
    - t: '{"id":"77301","branch":"fix/retry-jitter","state":"passed","runner":"ci-x86-11","duration_s":455}'
    - a: That one passed.
    - u: my local postgres is on 5433
    - a: Got it.
    - u: actually moved it to 6543, pgbouncer was in the way
    - a: OK.
cases:
  code:
    build and push the release image: ["--platform linux/amd64,linux/arm64", "--push ."]
    load yesterday's backup into my dev db: [pg_restore --clean --if-exists --no-owner --jobs 4]
    mirror the media folder: ["--exclude 'originals/'"]
    where do we rotate session tokens?: [internal/auth/session_store.go]
    bump grpc in the gateway: [v1.62.1, keepalive]
    got paged for A1170: [ingest queue]
    A1710: [TLS handshake]
    link to the traces: [minDuration=500ms]
    what header overrides the rate limiter?: [X-Tern-Burst]
    that nil map panic is back, what was the fix?: ["make(map[string]*node"]
    which MR fixed the cache panic: ["5120"]
    command to profile ingest?: [-cpuprofile cpu.out]
    what runner did build 77310 use: [ci-arm-04]
    state of build 77301: [passed]
    which branch was 77310: [feat/quota]
  implicit:
    merge my migration: [database owner]
    format this file: [gofumpt]
    install ripgrep: [NixOS]
    commit these changes: [conventional commits]
    clean up the history on the team branch: [Never rebase]
  document:
    I need a shell on prod: [ternctl access request]
    node is running out of disk, what now?: [du -xh, Prune old images]
    how do I rebuild the search index?: [ternctl search reindex]
    a signing key was exposed: [vault lease revoke]
    stop the rollout, it's erroring: [argo rollouts abort]
    how long do we retain snapshots?: [35 days]
    how often are keys rotated: [90 days]
    how long does a reindex take: [forty minutes]
  update:
    what's the max upload size?: [100 MB]
    what port is my postgres on: ["6543"]
  smalltalk:
    check build 90455: []
    what does alert A9902 mean: []
    nice: []
    what is a monad: []
