# Needs Go, a C compiler and Node 20.19 or later. `make help` lists the targets.

PREFIX ?= /usr/local
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
# SQLite's full-text search needs the tag on every build, test and vet.
export GOFLAGS := -tags=sqlite_fts5 -trimpath -buildvcs=false
# The linter's cache remembers paths, so two checkouts must not share one.
export GOLANGCI_LINT_CACHE := $(CURDIR)/.cache/golangci-lint
WITH_POSTGRES := go run ./internal/db/pgtemp/with
MODULES := frontend/node_modules/.package-lock.json
APP := frontend/dist/index.html
APP_SOURCES := $(shell find frontend/src frontend/playground frontend/public) $(wildcard frontend/*.html frontend/vite*.ts)

.PHONY: run build dev test test-go test-app test-race test-live test-install bench chaos chaos-proof lint generate migration freeze pictures dist runners install help

run: build ## Build, and serve on http://127.0.0.1:8080
	@exec bin/belfry serve

build: $(APP) ## Write bin/belfry, with the app inside
	@[ -e bin/belfry ] || echo 'Compiling. The first time takes about six minutes on two cores; each package is named as it begins.'
	go build -v -ldflags '-s -w -X belfry/internal/config/version.version=$(VERSION)' -o bin/belfry .

$(MODULES): frontend/package-lock.json
	cd frontend && npm ci --no-audit --no-fund

$(APP): $(MODULES) $(APP_SOURCES)
	cd frontend && npm run --silent build && touch dist/.keep

dev: build ## Serve, with the app's hot reload in front
	@bin/belfry serve & server=$$!; trap 'kill $$server' EXIT; cd frontend && npm run dev

test: test-go test-app ## Run all tests that need no model

test-go: build ## The Go tests, on SQLite and on a temporary PostgreSQL
	$(WITH_POSTGRES) go test -timeout 30m ./...

test-app: build ## The app's unit tests, and its browser tests in the Chromium on PATH
	cd frontend && npm test
	@if [ -n "$$CI" ] || command -v chromium || command -v chromium-browser || command -v google-chrome; then \
		cd frontend && npm run e2e; \
	else echo 'SKIPPING the browser tests: no Chromium is on PATH.'; fi

test-race: build ## The Go tests under the race detector; PACKAGES="./internal/db/..." picks some
	$(WITH_POSTGRES) go test -race -timeout 60m $(or $(PACKAGES),./...)

test-live: build ## Run a prompt, an agent and the check of figures on a real small model
	scripts/test-live.sh

test-install: ## Run the main job from `make install` and `make dist` of a fresh clone
	scripts/test-install.sh

bench: build ## Measure the engine from outside; CASES="steady burst" picks some
	go run ./test/bench $(CASES)

chaos: build ## Kill, freeze and edit for DURATION, from SEED, and account for every tick
	go test -count=1 -v -timeout 0 -run TestChaos ./test/chaos -duration=$(or $(DURATION),3m) -seed=$(or $(SEED),1)

chaos-proof: build ## Show that the chaos test fails without the unique index, and without fencing
	scripts/chaos-proof.sh

lint: $(MODULES) ## Run the linters and the type checkers
	go vet ./...
	golangci-lint run
	cd frontend && npm run lint && npm run typecheck

generate: $(MODULES) ## Regenerate the code of ent, gqlgen and the app's types
	go generate ./ent
	go run github.com/99designs/gqlgen generate
	cd frontend && npm run --silent generate

migration: ## Write the migration for a change to ent/schema: NAME=add_thing; needs PostgreSQL
	$(WITH_POSTGRES) go run ./ent/migrations/next -name $(or $(NAME),$(error set NAME))

freeze: build ## Record the served schema, once the tests show that it only adds to the recorded one
	bin/belfry schema --graphql > docs/schema.graphql

pictures: build ## Take the pictures of the README and the manual, in the Chromium on PATH
	cd frontend && E2E_KIND=pictures npx playwright test

dist: build ## Write an archive for this platform to dist/
	VERSION=$(VERSION) scripts/dist.sh

runners: ## Write the runner alone to dist/, for Linux, macOS and Windows
	for system in linux darwin windows; do for arch in amd64 arm64; do \
		CGO_ENABLED=0 GOOS=$$system GOARCH=$$arch go build -ldflags '-s -w -X belfry/internal/config/version.version=$(VERSION)' \
			-o dist/runner-$$system-$$arch/ ./internal/runner/belfry-runner || exit; \
	done; done

install: build ## Copy the binary to PREFIX/bin
	install -d '$(DESTDIR)$(PREFIX)/bin'
	install -m 755 bin/belfry '$(DESTDIR)$(PREFIX)/bin/belfry'

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "%-12s %s\n", $$1, $$2 }' Makefile
