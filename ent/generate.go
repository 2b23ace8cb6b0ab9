package ent

//go:generate go run entgo.io/ent/cmd/ent generate --feature intercept,sql/modifier ./schema
