version: "2"

run:
  build-tags: [sqlite_fts5]
  timeout: 20m

linters:
  default: standard
  enable: [depguard, errorlint, misspell, nolintlint, rowserrcheck, unconvert, usestdlibvars]
  settings:
    depguard:
      # Imports run one way: server.go → cli, app → graph, jobs → subjects → db → ent → pure leaves.
      rules:
        subjects:
          files: ["**/internal/**", "!**/internal/app/**", "!**/internal/cli/**", "!$test"]
          deny:
            - {pkg: belfry/graph$, desc: the API calls a subject and never the reverse}
            - {pkg: belfry/graph/exec, desc: the API calls a subject and never the reverse}
            - {pkg: belfry/jobs, desc: a job calls a subject and never the reverse}
            - {pkg: belfry/internal/app$, desc: only the command line builds an app}
            - {pkg: belfry/internal/cli$, desc: only server.go calls the command line}
        edges:
          files: ["**/graph/**", "**/jobs/**", "!$test"]
          deny:
            - {pkg: belfry/internal/app$, desc: only the command line builds an app}
            - {pkg: belfry/internal/cli$, desc: only server.go calls the command line}
        database:
          files: ["**/internal/db/**", "!$test"]
          list-mode: lax
          allow: [belfry/ent, belfry/internal/apperr, belfry/internal/db, belfry/internal/live]
          deny:
            - {pkg: belfry/, desc: the database layer knows no subject}
        leaves:
          files: ["**/internal/trigger/**", "**/internal/tmpl/**", "**/internal/chart/**", "**/internal/markup/**", "**/internal/apperr/**"]
          deny:
            - {pkg: belfry/ent, desc: a pure leaf stores nothing}
            - {pkg: belfry/internal/db, desc: a pure leaf stores nothing}
  exclusions:
    presets: [std-error-handling]
    paths: [frontend/node_modules]
    generated: strict

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt]
  exclusions:
    paths: [frontend/node_modules]
