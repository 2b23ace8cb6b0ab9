//go:build tools

package main

// The code generators, pinned by go.mod.
import (
	_ "entgo.io/ent/cmd/ent"
	_ "github.com/99designs/gqlgen"
)
