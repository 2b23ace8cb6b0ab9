package email

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/channel"
	"belfry/internal/netguard"
	"belfry/internal/secret"
	"belfry/internal/tmpl"
)

// OAuth signs in with XOAUTH2: as the application itself, or with a refresh token as the person who gave it.
type OAuth struct {
	TokenURL     string `json:"tokenUrl"`
	ClientID     string `json:"clientId"`
	ClientSecret string `json:"clientSecret"`
	RefreshToken string `json:"refreshToken,omitempty"`
	Scope        string `json:"scope,omitempty"`
}

// with lays an input over stored settings, which may be nil. Their secrets are kept only for the same two servers.
func (o *OAuth) with(in *api.SMTPOAuthInput, sameServer bool) (*OAuth, error) {
	if in == nil {
		return nil, nil
	}
	address, err := netguard.CheckURL("tokenUrl", in.TokenURL)
	if err != nil {
		return nil, err
	}
	var kept OAuth
	if o != nil && sameServer && o.TokenURL == address.String() {
		kept = *o
	}
	next := &OAuth{
		TokenURL: address.String(), ClientID: strings.TrimSpace(in.ClientID), Scope: strings.TrimSpace(api.Or(in.Scope, "")),
		ClientSecret: strings.TrimSpace(api.Or(in.ClientSecret, kept.ClientSecret)), RefreshToken: strings.TrimSpace(api.Or(in.RefreshToken, kept.RefreshToken)),
	}
	switch {
	case next.ClientID == "":
		return nil, apperr.Invalid("clientId", "must not be empty")
	case next.ClientSecret == "":
		return nil, apperr.Invalid("clientSecret", "is needed, and must be given again when a server changes")
	}
	return next, nil
}

func (o *OAuth) describe() *api.SMTPOAuth {
	if o == nil {
		return nil
	}
	return &api.SMTPOAuth{TokenURL: o.TokenURL, ClientID: o.ClientID, Scope: o.Scope, HasRefreshToken: o.RefreshToken != ""}
}

// tokens holds the access tokens, so that a mail does not cost a sign-in.
var tokens, _ = lru.New[OAuth, *oauth2.Token](100) // it fails only over a size below 1

// token returns an access token. Its error is a *channel.Error.
func (o *OAuth) token(ctx context.Context, web *http.Client) (string, error) {
	if token, _ := tokens.Get(*o); token.Valid() {
		return token.AccessToken, nil
	}
	ctx, cancel := context.WithTimeout(context.WithValue(ctx, oauth2.HTTPClient, web), channel.Timeout)
	defer cancel()
	grant := clientcredentials.Config{
		TokenURL: o.TokenURL, ClientID: o.ClientID, ClientSecret: o.ClientSecret, Scopes: strings.Fields(o.Scope), AuthStyle: oauth2.AuthStyleInParams,
	}
	if o.RefreshToken != "" {
		grant.EndpointParams = url.Values{"grant_type": {"refresh_token"}, "refresh_token": {o.RefreshToken}}
	}
	token, err := grant.Token(ctx)
	if err != nil {
		refusal, refused := errors.AsType[*oauth2.RetrieveError](err)
		return "", &channel.Error{
			Message:   tmpl.OneLine("the OAuth sign-in failed: "+secret.Hide(err.Error(), o.ClientSecret, o.RefreshToken), maxWords),
			Permanent: refused && refusal.Response.StatusCode < 500 && refusal.Response.StatusCode != http.StatusTooManyRequests,
		}
	}
	tokens.Add(*o, token)
	return token.AccessToken, nil
}
