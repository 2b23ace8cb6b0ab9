package mcpclient

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"belfry/ent"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/config/version"
	"belfry/internal/i18n"
	"belfry/internal/netguard"
	"belfry/internal/secret"
	"belfry/internal/target"
)

const (
	connectLimit = 20 * time.Second
	callLimit    = 5 * time.Minute
	maxTools     = 1000
	maxAnswer    = 16 << 20
)

// session is a connection to a server, with the tools that it listed.
type session struct {
	*mcp.ClientSession
	tools []*mcp.Tool
	// masker hides the server's token and address, or a command's secrets.
	masker secret.Masker
	// again connects anew, for when the server has forgotten the session.
	again func(context.Context) (*session, error)
}

// dialer puts in the address and the token, so that the SDK's errors can repeat neither. It follows no redirect.
type dialer struct {
	address       *url.URL
	header, token string
	// refused is set once the server has answered 401 or 403.
	refused atomic.Bool
	// signedIn says that the token comes from OAuth.
	signedIn bool
}

// minAddressKey tells a key in a server's address from a name or a date there, which a tool's result may well hold.
const minAddressKey = 20

// masker knows the token, and the keys that many servers have in their address.
func (d *dialer) masker() secret.Masker {
	keys := slices.DeleteFunc(secret.KeysIn(d.address), func(key string) bool { return len(key) < minAddressKey })
	return secret.NewMasker(d.token).And(keys...)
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
	granted, err := s.Variables.SignIns.Token(ctx, holderOf(ctx, row), true)
	if failure, ok := errors.AsType[*target.Failure](err); ok && !failure.Transient {
		return nil, apperr.Conflict("%s", failure.Message)
	} else if err != nil {
		return nil, err
	}
	if row.Personal && granted == "" {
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
	if d.signedIn = granted != ""; d.signedIn {
		d.header, d.token = "Authorization", granted
	}
	if d.token != "" && strings.EqualFold(d.header, "Authorization") && !strings.Contains(d.token, " ") {
		d.token = "Bearer " + d.token
	}
	d.address, err = netguard.CheckURL("url", string(address))
	return d, err
}

// connect acts as the viewer. An apperr.Error says what is wrong with the set-up; any other may pass.
func (s *Service) connect(ctx context.Context, row *ent.MCPServer) (*session, error) {
	if row.Command != "" {
		return s.startCommand(ctx, row)
	}
	d, err := s.dialerOf(ctx, row)
	if err != nil {
		return nil, err
	}
	opened, err := d.open(ctx, row)
	switch {
	case err == nil || apperr.As(err) != nil:
		return opened, err
	case d.refused.Load() && d.signedIn:
		return nil, apperr.Conflict("%v", s.Variables.SignIns.Lapse(ctx, holderOf(ctx, row), i18n.Plain("401")))
	case d.refused.Load():
		return nil, apperr.Conflict("%s refused the token", row.Name)
	}
	return nil, i18n.Errorf("%s", i18n.Of(err).Map(d.masker().Hide))
}

func (d *dialer) open(ctx context.Context, row *ent.MCPServer) (*session, error) {
	ctx, cancel := context.WithTimeout(ctx, connectLimit)
	defer cancel()
	opened := &session{masker: d.masker(), again: func(ctx context.Context) (*session, error) { return d.open(ctx, row) }}
	return opened.begin(ctx, row, &mcp.StreamableClientTransport{Endpoint: row.Address, HTTPClient: &http.Client{Transport: d}, DisableStandaloneSSE: true})
}

// begin connects and lists the tools.
func (s *session) begin(ctx context.Context, row *ent.MCPServer, transport mcp.Transport) (*session, error) {
	connected, err := mcp.NewClient(&mcp.Implementation{Name: "Belfry", Version: version.String()}, nil).Connect(ctx, transport, nil)
	if s.ClientSession = connected; err != nil {
		return nil, err
	}
	for listed, err := range connected.Tools(ctx, nil) {
		if err == nil && len(s.tools) == maxTools {
			err = apperr.Limit("", "%s has over %d tools", row.Name, maxTools)
		}
		if err != nil {
			return nil, errors.Join(err, connected.Close())
		}
		listed.Description = s.masker.Hide(listed.Description)
		s.tools = append(s.tools, listed)
	}
	return s, nil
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
	params := &mcp.CallToolParams{Name: name, Arguments: arguments, Meta: mcp.Meta{"belfry/idempotencyKey": idempotencyKey}}
	result, err := s.CallTool(ctx, params)
	// A server that does not know the session has not made the call.
	if errors.Is(err, mcp.ErrSessionMissing) {
		var fresh *session
		if fresh, err = s.again(ctx); err == nil {
			_ = s.Close()
			s.ClientSession = fresh.ClientSession
			result, err = s.CallTool(ctx, params)
		}
	}
	if err != nil {
		return "", cmp.Or(ctx.Err(), i18n.Errorf("%s", i18n.Of(err).Map(s.masker.Hide)))
	}
	text := s.masker.Hide(resultText(result))
	if result.IsError {
		return "", errors.New(text)
	}
	return text, nil
}

// resultText gives a model what it can read of a result, and names the rest.
func resultText(result *mcp.CallToolResult) string {
	var parts []string
	leftOut := func(what string, size int) {
		parts = append(parts, fmt.Sprintf("[The tool also returned %s, %d bytes, which is not text and cannot be shown to you.]", what, size))
	}
	for _, content := range result.Content {
		switch c := content.(type) {
		case *mcp.TextContent:
			parts = append(parts, c.Text)
		case *mcp.ResourceLink:
			parts = append(parts, c.URI)
		case *mcp.ImageContent:
			leftOut("an image", len(c.Data))
		case *mcp.AudioContent:
			leftOut("a sound", len(c.Data))
		case *mcp.EmbeddedResource:
			switch r := api.Or(c.Resource, mcp.ResourceContents{}); {
			case len(r.Blob) == 0:
				parts = append(parts, r.Text)
			case utf8.Valid(r.Blob) && (strings.HasPrefix(r.MIMEType, "text/") || strings.HasSuffix(r.MIMEType, "json")):
				parts = append(parts, string(r.Blob))
			default:
				leftOut(strings.TrimSpace("the file "+r.URI+" "+r.MIMEType), len(r.Blob))
			}
		}
	}
	// Most servers repeat the structured content as text; some give only a sentence about it.
	repeated := slices.ContainsFunc(parts, func(part string) bool {
		var value any
		return json.Unmarshal([]byte(part), &value) == nil && reflect.DeepEqual(value, result.StructuredContent)
	})
	if result.StructuredContent != nil && !repeated {
		encoded, _ := json.Marshal(result.StructuredContent) // it was decoded from JSON
		parts = append(parts, string(encoded))
	}
	return strings.Join(parts, "\n")
}
