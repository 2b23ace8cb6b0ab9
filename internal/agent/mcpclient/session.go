package mcpclient

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"belfry/ent"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/config/version"
	"belfry/internal/netguard"
	"belfry/internal/secret"
)

const (
	connectLimit = 20 * time.Second
	callLimit    = 5 * time.Minute
	maxTools     = 100
	maxAnswer    = 16 << 20
)

// session is a connection to a server, with the tools that it listed.
type session struct {
	*mcp.ClientSession
	tools []*mcp.Tool
	token string
}

// dialer puts in the address and the token, so that the SDK's errors can repeat neither. It follows no redirect.
type dialer struct {
	address       *url.URL
	header, token string
	// refused is set once the server has answered 401 or 403.
	refused atomic.Bool
}

func (d *dialer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	if r.URL, r.Host = d.address, d.address.Host; d.token != "" {
		r.Header.Set(d.header, d.token)
	}
	res, err := netguard.Client(true).Transport.RoundTrip(r)
	if err == nil {
		if res.StatusCode == http.StatusUnauthorized || res.StatusCode == http.StatusForbidden {
			d.refused.Store(true)
		}
		res.Header.Del("Location")
		res.Body = struct {
			io.Reader
			io.Closer
		}{io.LimitReader(res.Body, maxAnswer), res.Body}
	}
	return res, err
}

func (s *Service) dialerOf(ctx context.Context, row *ent.MCPServer) (*dialer, error) {
	sealed := row.TokenSealed
	if row.Personal {
		own, err := s.OwnTokens(ctx, []string{row.ID})
		if sealed = own[row.ID]; err != nil {
			return nil, err
		} else if sealed == nil {
			return nil, apperr.Conflict("%s needs a token of your own; add it under MCP servers", row.Name)
		}
	}
	address, err := s.Box.Open(row.URLSealed)
	token, tokenErr := s.Box.Open(sealed)
	if err != nil || tokenErr != nil {
		return nil, apperr.Conflict("the address or token of %s cannot be decrypted; enter it again", row.Name)
	}
	d := &dialer{header: row.TokenHeader, token: string(token)}
	if d.token != "" && strings.EqualFold(d.header, "Authorization") && !strings.Contains(d.token, " ") {
		d.token = "Bearer " + d.token
	}
	d.address, err = netguard.CheckURL("url", string(address))
	return d, err
}

// connect acts as the viewer. An apperr.Error says what is wrong with the set-up; any other may pass.
func (s *Service) connect(ctx context.Context, row *ent.MCPServer) (*session, error) {
	d, err := s.dialerOf(ctx, row)
	if err != nil {
		return nil, err
	}
	opened, err := d.open(ctx, row)
	switch {
	case err == nil || apperr.As(err) != nil:
		return opened, err
	case d.refused.Load():
		return nil, apperr.Conflict("%s refused the token", row.Name)
	}
	return nil, errors.New(secret.Hide(err.Error(), d.token))
}

func (d *dialer) open(ctx context.Context, row *ent.MCPServer) (*session, error) {
	ctx, cancel := context.WithTimeout(ctx, connectLimit)
	defer cancel()
	client := mcp.NewClient(&mcp.Implementation{Name: "Belfry", Version: version.String()}, nil)
	connected, err := client.Connect(ctx, &mcp.StreamableClientTransport{
		Endpoint: row.Address, HTTPClient: &http.Client{Transport: d}, DisableStandaloneSSE: true, MaxRetries: -1,
	}, nil)
	if err != nil {
		return nil, err
	}
	opened := &session{ClientSession: connected, token: d.token}
	for listed, err := range connected.Tools(ctx, nil) {
		if err == nil && len(opened.tools) == maxTools {
			err = apperr.Limit("", "%s has over %d tools", row.Name, maxTools)
		}
		if err != nil {
			return nil, errors.Join(err, connected.Close())
		}
		opened.tools = append(opened.tools, listed)
	}
	return opened, nil
}

func acts(t *mcp.Tool) bool { return t.Annotations == nil || !t.Annotations.ReadOnlyHint }

// Tools connects as the viewer, and lists a server's tools.
func (s *Service) Tools(ctx context.Context, id string) ([]*api.McpServerTool, error) {
	row, err := access.ForRead(ctx, "MCP server", s.DB.Read.MCPServer.Get, id)
	if err != nil {
		return nil, err
	}
	opened, err := s.connect(ctx, row)
	if err != nil {
		return nil, apperr.Conflict("cannot connect: %v", err)
	}
	defer func() { _ = opened.Close() }()
	tools := make([]*api.McpServerTool, len(opened.tools))
	for i, t := range opened.tools {
		tools[i] = &api.McpServerTool{Name: t.Name, Description: t.Description, Acts: acts(t)}
	}
	return tools, nil
}

// call returns the text of a tool's result, as the error when the tool failed.
func (s *session) call(ctx context.Context, name, idempotencyKey string, arguments json.RawMessage) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, callLimit)
	defer cancel()
	result, err := s.CallTool(ctx, &mcp.CallToolParams{Name: name, Arguments: arguments, Meta: mcp.Meta{"belfry/idempotencyKey": idempotencyKey}})
	if err != nil {
		return "", cmp.Or(ctx.Err(), errors.New(secret.Hide(err.Error(), s.token)))
	}
	var parts []string
	for _, content := range result.Content {
		switch c := content.(type) {
		case *mcp.TextContent:
			parts = append(parts, c.Text)
		case *mcp.ResourceLink:
			parts = append(parts, c.URI)
		case *mcp.EmbeddedResource:
			parts = append(parts, api.Or(c.Resource, mcp.ResourceContents{}).Text)
		default:
			parts = append(parts, "[Content that is not text is left out.]")
		}
	}
	if len(parts) == 0 && result.StructuredContent != nil {
		encoded, _ := json.Marshal(result.StructuredContent) // it was decoded from JSON
		parts = []string{string(encoded)}
	}
	text := secret.Hide(strings.Join(parts, "\n"), s.token)
	if result.IsError {
		return "", errors.New(text)
	}
	return text, nil
}
