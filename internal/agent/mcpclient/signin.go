package mcpclient

import (
	"context"
	"net/http"
	"net/url"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"github.com/samber/lo"
	"golang.org/x/oauth2"

	"belfry/ent"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/i18n"
	"belfry/internal/netguard"
	"belfry/internal/oauth"
)

// The protocol's authorization flow: https://modelcontextprotocol.io/specification/latest/basic/authorization

func holderOf(ctx context.Context, row *ent.MCPServer) oauth.Holder {
	h := oauth.Holder{ID: row.ID, Name: row.Name, OwnerID: row.OwnerID}
	if row.Personal {
		h.UserID = api.Or(access.From(ctx), access.Viewer{ID: "nobody"}).ID
	}
	return h
}

// SignedIn is the standing of the sign-in that the viewer's calls would use.
func (s *Service) SignedIn(ctx context.Context, row *ent.MCPServer) (*bool, error) {
	return s.Variables.SignIns.Standing(ctx, row.ID, holderOf(ctx, row).UserID)
}

// SignIn returns the address at which the viewer signs in for a server. It finds the server's OAuth provider,
// and registers Belfry there unless a client is given.
func (s *Service) SignIn(ctx context.Context, id, clientID, clientSecret string) (string, error) {
	row, err := access.ForRead(ctx, "MCP server", s.DB.Read.MCPServer.Get, id)
	if err != nil {
		return "", err
	}
	if !row.Personal {
		if _, err := access.Admin(ctx); err != nil {
			return "", err
		}
	}
	if row.Command != "" {
		return "", apperr.Conflict("a command has no address, and no token for each person")
	}
	address, err := s.Box.Open(row.URLSealed)
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, connectLimit)
	defer cancel()
	client := oauth2.Config{ClientID: strings.TrimSpace(clientID), ClientSecret: strings.TrimSpace(clientSecret)}
	grant, err := s.discover(ctx, string(address), client)
	if err != nil {
		return "", apperr.Conflict("%s offers no sign-in that Belfry can use: %s", row.Name,
			i18n.Of(netguard.Scrub(err)).Map(strings.NewReplacer(string(address), row.Address).Replace))
	}
	return s.Variables.SignIns.Begin(ctx, holderOf(ctx, row), grant, "/mcp-servers"), nil
}

func (s *Service) discover(ctx context.Context, address string, client oauth2.Config) (g oauth.Grant, err error) {
	server, err := url.Parse(address)
	if err != nil {
		return g, err
	}
	// A server on the internet must not lead Belfry to a private address.
	g.Trusted = netguard.PrivateHost(server.Hostname()) || s.Variables.SignIns.Config.AllowPrivateTargets
	web := netguard.Client(g.Trusted)
	challenge, err := challengeOf(ctx, address)
	if err != nil {
		return g, err
	}
	resource := findResource(ctx, web, server, challenge["resource_metadata"])
	client.Scopes = lo.CoalesceSliceOrEmpty(strings.Fields(challenge["scope"]), resource.ScopesSupported)
	provider, err := auth.GetAuthServerMetadata(ctx, resource.AuthorizationServers[0], web)
	if err != nil {
		return g, err
	}
	if provider == nil {
		return g, i18n.Errorf("it names no authorization server")
	}
	if client.ClientID == "" {
		registered, err := oauthex.RegisterClient(ctx, provider.RegistrationEndpoint, &oauthex.ClientRegistrationMetadata{
			ClientName:              "Belfry",
			RedirectURIs:            []string{s.Variables.SignIns.RedirectURL()},
			GrantTypes:              []string{"authorization_code", "refresh_token"},
			TokenEndpointAuthMethod: "none",
		}, web)
		if err != nil {
			return g, i18n.Errorf("it did not register Belfry, so give a client's id: %w", err)
		}
		client.ClientID, client.ClientSecret = registered.ClientID, registered.ClientSecret
	}
	client.Endpoint = oauth2.Endpoint{AuthURL: provider.AuthorizationEndpoint, TokenURL: provider.TokenEndpoint}
	if client.ClientSecret == "" {
		client.Endpoint.AuthStyle = oauth2.AuthStyleInParams
	}
	g.Config = client
	g.Resource = resource.Resource
	return g, nil
}

// findResource returns a server's metadata, which names at least one authorization server. It tries the address
// from the server's challenge, and then the well-known ones. A server with no metadata is its own authorization server.
func findResource(ctx context.Context, web *http.Client, server *url.URL, announced string) *oauthex.ProtectedResourceMetadata {
	const wellKnown = "/.well-known/oauth-protected-resource"
	origin := server.Scheme + "://" + server.Host
	path := server.EscapedPath()
	for _, place := range []struct{ metadataURL, resource string }{
		{announced, origin + path},
		{announced, origin},
		{origin + wellKnown + path, origin + path},
		{origin + wellKnown, origin},
	} {
		found, _ := oauthex.GetProtectedResourceMetadata(ctx, place.metadataURL, place.resource, web)
		if found != nil && len(found.AuthorizationServers) > 0 {
			return found
		}
	}
	return &oauthex.ProtectedResourceMetadata{Resource: origin + path, AuthorizationServers: []string{origin}}
}

// challengeOf returns the parameters with which a server refuses a call that has no token.
func challengeOf(ctx context.Context, address string) (map[string]string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"ping"}`))
	if err != nil {
		return nil, err
	}
	request.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	res, err := netguard.Client(true).Transport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	challenges, _ := oauthex.ParseWWWAuthenticate(res.Header.Values("WWW-Authenticate"))
	return lo.FirstOrEmpty(challenges).Params, res.Body.Close()
}
