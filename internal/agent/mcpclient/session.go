package mcpclient

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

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

// dialer adds the real address and the token to each request. The SDK sees neither, so its errors cannot
// reveal them. No redirect is followed.
type dialer struct {
	address       *url.URL
	header, token string
	// refused is set once the server has answered 401 or 403.
	refused atomic.Bool
	// signedIn says that the token comes from OAuth.
	signedIn bool
}

// minAddressKey is the shortest part of a server's address that is masked as a key. A shorter part is
// more likely a name or a date, which a tool's result may rightly contain.
const minAddressKey = 20

// masker knows the token, and the keys that many servers have in their address.
func (d *dialer) masker() secret.Masker {
	keys := slices.DeleteFunc(secret.KeysIn(d.address), func(key string) bool { return len(key) < minAddressKey })
	return secret.NewMasker(d.token).And(keys...)
}

func (d *dialer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.URL = d.address
	r.Host = d.address.Host
	if d.token != "" {
		r.Header.Set(d.header, d.token)
	}
	res, err := netguard.Client(true).Transport.RoundTrip(r)
	if err != nil {
		return nil, err
	}
	if res.StatusCode == http.StatusUnauthorized || res.StatusCode == http.StatusForbidden {
		d.refused.Store(true)
	}
	res.Header.Del("Location")
	res.Body = struct {
		io.Reader
		io.Closer
	}{io.LimitReader(res.Body, maxAnswer), res.Body}
	return res, nil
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
		if err != nil {
			return nil, err
		}
		sealed = own[row.ID]
		if sealed == nil {
			return nil, apperr.Conflict("%s needs a token of your own; add it under MCP servers", row.Name)
		}
	}
	address, err := s.Box.Open(row.URLSealed)
	token, tokenErr := s.Box.Open(sealed)
	if err != nil || tokenErr != nil {
		return nil, apperr.Conflict("the address or token of %s cannot be decrypted; enter it again", row.Name)
	}
	d := &dialer{header: row.TokenHeader, token: string(token)}
	if granted != "" {
		d.signedIn = true
		d.header = "Authorization"
		d.token = granted
	}
	if d.token != "" && strings.EqualFold(d.header, "Authorization") && !strings.Contains(d.token, " ") {
		d.token = "Bearer " + d.token
	}
	d.address, err = netguard.CheckURL("url", string(address))
	return d, err
}

// connect acts as the viewer. An apperr.Error means that the set-up is wrong. Any other error may be temporary.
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
	transport := &mcp.StreamableClientTransport{Endpoint: row.Address, HTTPClient: &http.Client{Transport: d}, DisableStandaloneSSE: true}
	return opened.begin(ctx, row, transport)
}

// begin connects and lists the tools.
func (s *session) begin(ctx context.Context, row *ent.MCPServer, transport mcp.Transport) (*session, error) {
	connected, err := mcp.NewClient(&mcp.Implementation{Name: "Belfry", Version: version.String()}, nil).Connect(ctx, transport, nil)
	if err != nil {
		return nil, err
	}
	s.ClientSession = connected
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
	// A server that has forgotten the session has not made the call, so it is safe to repeat.
	if errors.Is(err, mcp.ErrSessionMissing) {
		result, err = s.reconnectAndCall(ctx, params)
	}
	if err != nil {
		if ctx.Err() != nil {
			return "", ctx.Err()
		}
		return "", i18n.Errorf("%s", i18n.Of(err).Map(s.masker.Hide))
	}
	text := s.masker.Hide(resultText(result))
	if result.IsError {
		return "", errors.New(text)
	}
	return text, nil
}

func (s *session) reconnectAndCall(ctx context.Context, params *mcp.CallToolParams) (*mcp.CallToolResult, error) {
	fresh, err := s.again(ctx)
	if err != nil {
		return nil, err
	}
	_ = s.Close()
	s.ClientSession = fresh.ClientSession
	return s.CallTool(ctx, params)
}
