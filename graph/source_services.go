package graph

// SourceServices are the services behind the source fields.
type SourceServices struct{}
