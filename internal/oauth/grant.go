package oauth

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"belfry/internal/i18n"
	"belfry/internal/netguard"
	"belfry/internal/tmpl"
)

const (
	// providerTimeout is how long a provider may take to answer.
	providerTimeout = 30 * time.Second
	// renewBefore is how long before it expires a token is renewed.
	renewBefore = 30 * time.Second
)

// Grant is a client with its tokens. It is stored as sealed JSON.
// With no AuthURL, and no token that was pasted in, it uses client credentials.
type Grant struct {
	Config oauth2.Config `json:"config"`
	Token  *oauth2.Token `json:"token"`
	// Resource is what the tokens are for, by RFC 8707; it may be empty.
	Resource string `json:"resource"`
	// Trusted allows a provider at a private address.
	Trusted bool `json:"trusted"`
	// Pasted says that its first refresh token was typed into a form, and did not come from a sign-in.
	Pasted bool `json:"pasted,omitempty"`
}

func (g Grant) hasAccessToken() bool { return g.Token != nil && g.Token.AccessToken != "" }

func (g Grant) expiresSoon() bool {
	return !g.Token.Expiry.IsZero() && time.Until(g.Token.Expiry) <= renewBefore
}

// NeedsPerson reports whether somebody must sign in before there is a token.
func (g Grant) NeedsPerson() bool { return g.Config.Endpoint.AuthURL != "" }

// options are the parameters of a sign-in: its proof key, and the resource if there is one.
func (g Grant) options(pkce oauth2.AuthCodeOption) []oauth2.AuthCodeOption {
	if g.Resource == "" {
		return []oauth2.AuthCodeOption{pkce}
	}
	return []oauth2.AuthCodeOption{pkce, oauth2.SetAuthURLParam("resource", g.Resource)}
}

// providerContext carries the HTTP client with which package oauth2 calls the provider. That client follows no redirect.
func (s *SignIns) providerContext(ctx context.Context, g Grant) (context.Context, context.CancelFunc) {
	client := &http.Client{
		Transport:     netguard.Client(g.Trusted || s.Config.AllowPrivateTargets).Transport,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	// A refresh token may serve only once, so its answer is awaited whatever becomes of the caller.
	ctx = context.WithoutCancel(ctx)
	ctx = context.WithValue(ctx, oauth2.HTTPClient, client)
	return context.WithTimeout(ctx, providerTimeout)
}

// fetchToken asks the provider for a new access token.
func (s *SignIns) fetchToken(ctx context.Context, g Grant) (*oauth2.Token, error) {
	ctx, cancel := s.providerContext(ctx, g)
	defer cancel()
	if g.NeedsPerson() {
		return g.Config.TokenSource(ctx, &oauth2.Token{RefreshToken: g.Token.RefreshToken}).Token()
	}
	request := clientcredentials.Config{
		ClientID:     g.Config.ClientID,
		ClientSecret: g.Config.ClientSecret,
		TokenURL:     g.Config.Endpoint.TokenURL,
		AuthStyle:    g.Config.Endpoint.AuthStyle,
		Scopes:       g.Config.Scopes,
	}
	if g.Pasted {
		// Unlike TokenSource, this names the scope, by which Microsoft knows that the token is for mail.
		request.EndpointParams = url.Values{"grant_type": {"refresh_token"}, "refresh_token": {g.Token.RefreshToken}}
	}
	return request.Token(ctx)
}

// refused reports whether the provider has said no, as opposed to having failed.
func refused(err error) bool {
	answer, answered := errors.AsType[*oauth2.RetrieveError](err)
	return answered && answer.Response.StatusCode < 500 && answer.Response.StatusCode != http.StatusTooManyRequests
}

// explain words a provider's error. It leaves out the body of the answer, which may repeat what was sent.
func explain(err error) i18n.Text {
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return i18n.Plain(cmp.Or(tmpl.OneLine(refusal.ErrorCode, 100), refusal.Response.Status))
	}
	return i18n.Of(netguard.Scrub(err))
}
