package graph

// Resolver holds the services.
type Resolver struct{}
