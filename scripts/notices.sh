#!/usr/bin/env bash
# Prints the licences of all that is built into the binary.
set -euo pipefail
cd "$(dirname "$0")/.."

# licences TITLE FOLDER
licences() {
  printf '\n================ %s\n\n' "$1"
  find "$2" -maxdepth 1 -type f \( -iname 'licen[sc]e*' -o -iname 'copying*' -o -iname 'notice*' \) -exec cat {} +
}

echo 'Belfry holds the following software.'
licences Go "$(go env GOROOT)"
licences 'Noto Sans KR' "$(dirname internal/font/*/LICENSE)"
licences Roboto "$(go list -m -f '{{.Dir}}' eliasnaur.com/font)/roboto/ttfs"
go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}}@{{.Version}} {{.Dir}}{{end}}{{end}}' . | sort -u |
  while read -r module folder; do licences "$module" "$folder"; done
(cd frontend && npm ls --omit=dev --all --parseable | tail -n +2) | sort -u |
  while read -r folder; do
    licences "${folder##*/node_modules/} ($(sed -nE 's/^\s*"license": "(.*)".*/\1/p' "$folder/package.json" | head -1))" "$folder"
  done
