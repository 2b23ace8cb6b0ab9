version: "2"

run:
  build-tags: [sqlite_fts5]
  timeout: 20m

linters:
  default: standard
  enable: [errorlint, misspell, nolintlint, rowserrcheck, unconvert, usestdlibvars]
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
