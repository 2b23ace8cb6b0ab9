package email

import (
	"strings"

	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/netguard"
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
