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
        # The layers of docs/architecture.md, from the bottom. Each may import its own and those before it.
        basics:
          files: ["**/internal/{apperr,id,secret,chart,figure,tmpl,trigger,netguard,web,db,api}/**", "!$test"]
          list-mode: lax
          allow: [belfry/internal/apperr, belfry/internal/id, belfry/internal/secret, belfry/internal/chart, belfry/internal/figure, belfry/internal/tmpl, belfry/internal/trigger, belfry/internal/netguard, belfry/internal/web, belfry/internal/db, belfry/internal/api]
          deny: &upward [{pkg: belfry/internal/, desc: imports run downward}]
        contracts:
          files: ["**/internal/{access,config,channel,client,manifest,target,backup,runner,e2e}/**", "!$test"]
          list-mode: lax
          allow: [belfry/internal/apperr, belfry/internal/id, belfry/internal/secret, belfry/internal/chart, belfry/internal/figure, belfry/internal/tmpl, belfry/internal/trigger, belfry/internal/netguard, belfry/internal/web, belfry/internal/db, belfry/internal/api, belfry/internal/access, belfry/internal/config, belfry/internal/channel, belfry/internal/client, belfry/internal/manifest, belfry/internal/target, belfry/internal/backup, belfry/internal/runner, belfry/internal/e2e]
          deny: *upward
        runs:
          files: ["**/internal/{run,inbox}/**", "!$test"]
          list-mode: lax
          allow: [belfry/internal/apperr, belfry/internal/id, belfry/internal/secret, belfry/internal/chart, belfry/internal/figure, belfry/internal/tmpl, belfry/internal/trigger, belfry/internal/netguard, belfry/internal/web, belfry/internal/db, belfry/internal/api, belfry/internal/access, belfry/internal/config, belfry/internal/channel, belfry/internal/client, belfry/internal/manifest, belfry/internal/target, belfry/internal/backup, belfry/internal/runner, belfry/internal/e2e, belfry/internal/run, belfry/internal/inbox]
          deny: *upward
        schedules:
          files: ["**/internal/schedule/**", "!$test"]
          list-mode: lax
          allow: [belfry/internal/apperr, belfry/internal/id, belfry/internal/secret, belfry/internal/chart, belfry/internal/figure, belfry/internal/tmpl, belfry/internal/trigger, belfry/internal/netguard, belfry/internal/web, belfry/internal/db, belfry/internal/api, belfry/internal/access, belfry/internal/config, belfry/internal/channel, belfry/internal/client, belfry/internal/manifest, belfry/internal/target, belfry/internal/backup, belfry/internal/runner, belfry/internal/e2e, belfry/internal/run, belfry/internal/inbox, belfry/internal/schedule]
          deny: *upward
        services:
          files: ["**/internal/{engine,handler,monitor,notify,account,device,llm}/**", "!$test"]
          list-mode: lax
          allow: [belfry/internal/apperr, belfry/internal/id, belfry/internal/secret, belfry/internal/chart, belfry/internal/figure, belfry/internal/tmpl, belfry/internal/trigger, belfry/internal/netguard, belfry/internal/web, belfry/internal/db, belfry/internal/api, belfry/internal/access, belfry/internal/config, belfry/internal/channel, belfry/internal/client, belfry/internal/manifest, belfry/internal/target, belfry/internal/backup, belfry/internal/runner, belfry/internal/e2e, belfry/internal/run, belfry/internal/inbox, belfry/internal/schedule, belfry/internal/engine, belfry/internal/handler, belfry/internal/monitor, belfry/internal/notify, belfry/internal/account, belfry/internal/device, belfry/internal/llm]
          deny: *upward
        sources:
          files: ["**/internal/source/**", "!$test"]
          list-mode: lax
          allow: [belfry/internal/apperr, belfry/internal/id, belfry/internal/secret, belfry/internal/chart, belfry/internal/figure, belfry/internal/tmpl, belfry/internal/trigger, belfry/internal/netguard, belfry/internal/web, belfry/internal/db, belfry/internal/api, belfry/internal/access, belfry/internal/config, belfry/internal/channel, belfry/internal/client, belfry/internal/manifest, belfry/internal/target, belfry/internal/backup, belfry/internal/runner, belfry/internal/e2e, belfry/internal/run, belfry/internal/inbox, belfry/internal/schedule, belfry/internal/engine, belfry/internal/handler, belfry/internal/monitor, belfry/internal/notify, belfry/internal/account, belfry/internal/device, belfry/internal/llm, belfry/internal/source]
          deny: *upward
        targets:
          files: ["**/internal/{agent,dashboard}/**", "!$test"]
          list-mode: lax
          allow: [belfry/internal/apperr, belfry/internal/id, belfry/internal/secret, belfry/internal/chart, belfry/internal/figure, belfry/internal/tmpl, belfry/internal/trigger, belfry/internal/netguard, belfry/internal/web, belfry/internal/db, belfry/internal/api, belfry/internal/access, belfry/internal/config, belfry/internal/channel, belfry/internal/client, belfry/internal/manifest, belfry/internal/target, belfry/internal/backup, belfry/internal/runner, belfry/internal/e2e, belfry/internal/run, belfry/internal/inbox, belfry/internal/schedule, belfry/internal/engine, belfry/internal/handler, belfry/internal/monitor, belfry/internal/notify, belfry/internal/account, belfry/internal/device, belfry/internal/llm, belfry/internal/source, belfry/internal/agent, belfry/internal/dashboard]
          deny: *upward
        database:
          files: ["**/internal/db/**", "!$test"]
          list-mode: lax
          allow: [belfry/ent, belfry/internal/apperr, belfry/internal/id, belfry/internal/db]
          deny:
            - {pkg: belfry/, desc: the database layer knows no subject}
        leaves:
          files: ["**/internal/trigger/**", "**/internal/tmpl/**", "**/internal/chart/**", "**/internal/apperr/**"]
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
