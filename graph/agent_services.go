package graph

// AgentServices are the services behind the agent fields.
type AgentServices struct{}
