package mcpclient

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/samber/lo"

	"belfry/ent"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/i18n"
	"belfry/internal/llm/tool"
	"belfry/internal/private"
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
		chosen, err := choose(job.Agent, row, opened.tools)
		if err != nil {
			offer.Close()
			return tool.Offer{}, err
		}
		for _, listed := range chosen {
			schema, _ := json.Marshal(listed.InputSchema) // it was decoded from JSON
			offer.Tools = append(offer.Tools, tool.Tool{
				Name: freeName(offer.Tools, row.Name+"_"+listed.Name), Description: listed.Description, Schema: schema,
				Acts: acts(listed), Sends: !row.Private,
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

// Choices returns the tools that an agent has chosen of its servers.
func Choices(agent *ent.Agent) []*api.AgentMcpTools {
	choices := []*api.AgentMcpTools{}
	_ = json.Unmarshal(agent.McpTools, &choices) // none is stored as nothing
	return choices
}

// choose returns the server's tools that the agent has chosen, or all if it has made no choice. It fails if a chosen
// tool is gone, because the agent would otherwise do its task without the tool and not say so.
func choose(agent *ent.Agent, server *ent.MCPServer, listed []*mcp.Tool) (chosen []*mcp.Tool, err error) {
	choices := Choices(agent)
	i := slices.IndexFunc(choices, func(c *api.AgentMcpTools) bool { return c.McpServerID == server.ID })
	if i < 0 {
		return listed, nil
	}
	for _, name := range lo.Uniq(choices[i].Names) {
		at := slices.IndexFunc(listed, func(t *mcp.Tool) bool { return t.Name == name })
		if at < 0 {
			return nil, target.Fail(target.InvalidConfig,
				"The MCP server %s no longer has the tool %s, which the agent %s has chosen.", server.Name, name, agent.Name)
		}
		chosen = append(chosen, listed[at])
	}
	return chosen, nil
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
		message := i18n.Say("The MCP server %s cannot be used: %v", row.Name, err)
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
