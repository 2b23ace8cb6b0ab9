package graph

import (
	"belfry/internal/datasource"
	"belfry/internal/draft"
	"belfry/internal/knowledge"
	"belfry/internal/mcpserver"
	"belfry/internal/memory"
)

// SourceServices are the services behind what agents read, and behind drafts.
type SourceServices struct {
	Data      *datasource.Service
	Knowledge *knowledge.Service
	Notes     *memory.Service
	MCP       *mcpserver.Service
	Drafts    *draft.Service
}
