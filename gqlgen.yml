schema:
  - graph/*.graphqls

# The executor is a package of its own, which knows no service: it is large, and
# is compiled again only when the schema changes.
exec:
  layout: follow-schema
  dir: graph/exec
  package: exec

model:
  filename: internal/api/models_gen.go
  package: api

resolver:
  layout: follow-schema
  dir: graph
  package: graph
  filename_template: "{name}.resolvers.go"
  omit_template_comment: true

autobind:
  - belfry/ent

models:
  ID: {model: github.com/99designs/gqlgen/graphql.ID}
  Int: {model: [github.com/99designs/gqlgen/graphql.Int, github.com/99designs/gqlgen/graphql.Int64]}
  String: {model: [github.com/99designs/gqlgen/graphql.String, belfry/graph/scalar.Sentence]}
  Cursor: {model: github.com/99designs/gqlgen/graphql.String}
  Time: {model: belfry/graph/scalar.Time}
  Milliseconds: {model: belfry/graph/scalar.Milliseconds}
  JSON: {model: belfry/graph/scalar.JSON}
  # ent has types of these names too.
  Query: {forceGenerate: true}
  Mutation: {forceGenerate: true}

directives:
  worded: {skip_runtime: true} # it informs clients; a field is worded because its Go type is i18n.Text

go_build_tags: [sqlite_fts5]
omit_complexity: true # graph/limits.go prices a query
omit_gqlgen_version_in_file_notice: true
omit_root_models: true
omit_typed_input_unmarshalers: true
skip_mod_tidy: true
skip_validation: true
