package graph

// FlowServices are the services behind the flow fields.
type FlowServices struct{}
