package mcpclient

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"

	"belfry/ent"
	"belfry/internal/apperr"
	"belfry/internal/llm/tool"
	"belfry/internal/schedule/private"
	"belfry/internal/target"
)

// Unreachable is the reason code of a run whose MCP server could not be used.
const Unreachable = "mcp_unreachable"

var notInName = regexp.MustCompile(`[^A-Za-z0-9_-]+`)

// Offer implements tool.Source.
func (s *Service) Offer(ctx context.Context, job *tool.Job) (tool.Offer, error) {
	var sessions []*session
	offer := tool.Offer{Close: func() {
		for _, opened := range sessions {
			_ = opened.Close() // the server drops a session that it hears no more of
		}
	}}
	for _, id := range job.Agent.McpServerIds {
		row, opened, err := s.open(ctx, job, id)
		if err != nil {
			offer.Close()
			return tool.Offer{}, err
		}
		sessions = append(sessions, opened)
		for _, listed := range opened.tools {
			schema, _ := json.Marshal(listed.InputSchema) // it was decoded from JSON
			offer.Tools = append(offer.Tools, tool.Tool{
				Name: freeName(offer.Tools, row.Name+"_"+listed.Name), Description: listed.Description, Schema: schema, Acts: acts(listed), Sends: !row.Private,
				Call: func(ctx context.Context, call tool.Call) (string, error) {
					if err := private.ReadSource(ctx, job.Attempt, row.ID, row.Name, row.Private); err != nil {
						return "", err
					}
					return opened.call(ctx, listed.Name, target.Key(job.Attempt.Run)+"/"+call.Key, call.Arguments)
				},
			})
		}
	}
	return offer, nil
}

func (s *Service) open(ctx context.Context, job *tool.Job, id string) (*ent.MCPServer, *session, error) {
	row, err := s.DB.Read.MCPServer.Get(ctx, id)
	if ent.IsNotFound(err) {
		err = tool.Gone(job, "an MCP server")
	}
	if err != nil {
		return nil, nil, err
	}
	opened, err := s.connect(ctx, row)
	if err != nil {
		message := fmt.Sprintf("The MCP server %s cannot be used: %v", row.Name, err)
		return nil, nil, &target.Failure{Code: Unreachable, Message: message, Transient: apperr.As(err) == nil}
	}
	return row, opened, nil
}

// freeName makes a name that providers take, and that no other tool has.
func freeName(others []tool.Tool, wanted string) string {
	base := notInName.ReplaceAllString(wanted, "_")
	base = base[max(0, len(base)-60):]
	name := base
	for n := 2; slices.ContainsFunc(others, func(t tool.Tool) bool { return t.Name == name }); n++ {
		name = fmt.Sprint(base, n)
	}
	return name
}
