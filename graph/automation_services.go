package graph

// AutomationServices are the services behind the automation fields.
type AutomationServices struct{}
