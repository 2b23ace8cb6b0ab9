#!/usr/bin/env bash
# Packs bin/belfry with the manual and the licences, and prints the archive's path.
set -euo pipefail
cd "$(dirname "$0")/.."
name="belfry-${VERSION:?}-$(go env GOOS)-$(go env GOARCH)"
rm -rf "dist/$name"
mkdir -p "dist/$name"
cp -R bin/belfry README.md LICENSE NOTICE docs deploy "dist/$name"
scripts/notices.sh >"dist/$name/THIRD_PARTY_NOTICES.txt"
tar -C dist -czf "dist/$name.tar.gz" "$name"
rm -r "dist/$name"
echo "dist/$name.tar.gz"
