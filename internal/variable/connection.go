package variable

import (
	"context"
	"encoding/json"
	"strings"

	"golang.org/x/oauth2"

	"belfry/ent"
	entuser "belfry/ent/user"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/oauth"
	"belfry/internal/target"
)

// A connection is a secret whose value is an OAuth access token. What is stored as its value is the client secret.

// Client is a connection's OAuth client, and nil for another variable.
func Client(row *ent.Variable) (client *api.OAuthClient) {
	_ = json.Unmarshal(row.Oauth, &client) // most have none
	return client
}

func holderOf(row *ent.Variable) oauth.Holder {
	return oauth.Holder{ID: row.ID, Name: row.Name, OwnerID: row.OwnerID}
}

// SignIn returns the address at which the viewer signs in for a connection.
func (s *Service) SignIn(ctx context.Context, id string) (string, error) {
	row, err := access.ForWrite(ctx, "variable", s.DB.Read.Variable.Get, id)
	if err != nil {
		return "", err
	}
	if client := Client(row); client == nil || client.AuthURL == nil {
		return "", apperr.Conflict("only a connection with an address for signing in has a sign-in")
	}
	grant, err := s.grantOf(ctx, row)
	if err != nil {
		return "", err
	}
	return s.SignIns.Begin(ctx, holderOf(row), grant, "/variables"), nil
}

// grantOf is a connection's client. Its addresses may be private ones if its owner is an admin.
func (s *Service) grantOf(ctx context.Context, row *ent.Variable) (oauth.Grant, error) {
	clientSecret, err := s.storedValue(row)
	if err != nil {
		return oauth.Grant{}, err
	}
	ownerIsAdmin, err := s.DB.Read.User.Query().Where(entuser.ID(row.OwnerID), entuser.Admin(true)).Exist(access.System(ctx))
	if err != nil {
		return oauth.Grant{}, err
	}
	client := Client(row)
	config := oauth2.Config{
		ClientID:     client.ClientID,
		ClientSecret: clientSecret,
		Scopes:       strings.Fields(api.Or(client.Scope, "")),
		Endpoint:     oauth2.Endpoint{TokenURL: client.TokenURL, AuthURL: api.Or(client.AuthURL, "")},
	}
	return oauth.Grant{Config: config, Trusted: ownerIsAdmin}, nil
}

// tokenOf returns a connection's access token. With renew false, it does not call the provider.
func (s *Service) tokenOf(ctx context.Context, row *ent.Variable, renew bool) (string, error) {
	grant, err := s.grantOf(ctx, row)
	if err != nil {
		return "", err
	}
	if renew && !grant.NeedsPerson() {
		if err := s.SignIns.Ensure(ctx, holderOf(row), grant); err != nil {
			return "", err
		}
	}
	token, err := s.SignIns.Token(ctx, holderOf(row), renew)
	if err != nil {
		return "", err
	}
	if token == "" {
		return "", target.Fail(oauth.Lapsed, "Nobody has signed in for %s yet.", row.Name)
	}
	return token, nil
}
