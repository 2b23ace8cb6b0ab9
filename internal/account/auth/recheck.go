package auth

import (
	"context"
	"errors"
	"regexp"

	"golang.org/x/oauth2"

	"belfry/internal/account"
)

// Recheck asks the single sign-on provider whether it still vouches for the people who sign in through it.
func (a *Auth) Recheck(ctx context.Context) (int, error) {
	if a.provider == nil {
		return 0, nil
	}
	return a.accounts.Recheck(ctx, a.provider.rules(), a.provider.ask)
}

// outlived matches the words with which providers say that only the refresh token has expired, while the person may still exist.
var outlived = regexp.MustCompile(`(?i)expired|not active|inactivity|stale`)

func (p *provider) ask(ctx context.Context, sealed []byte) (id account.Identity, err error) {
	known, client, err := p.client(ctx)
	if err != nil {
		return id, err
	}
	refresh, err := p.box.Open(sealed)
	if err != nil {
		return id, account.ErrLapsed
	}
	ctx = withClient(ctx)
	var tokens *oauth2.Token
	// The library would try both ways of naming the client too, but report only the second answer.
	for _, style := range []oauth2.AuthStyle{oauth2.AuthStyleInHeader, oauth2.AuthStyleInParams} {
		client.Endpoint.AuthStyle = style
		tokens, err = client.TokenSource(ctx, &oauth2.Token{RefreshToken: string(refresh)}).Token()
		if err == nil {
			break
		}
		if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok && refusal.ErrorCode == "invalid_grant" {
			if outlived.MatchString(refusal.ErrorDescription) {
				return id, account.ErrLapsed
			}
			return id, account.ErrGone
		}
	}
	if err != nil {
		return id, err
	}
	// The token may have been replaced, so it is kept even when the answer has no claims that can be read.
	if claimed, err := p.claims(ctx, known, tokens, ""); err == nil && claimed.Groups != nil {
		id = claimed
	}
	id.Refresh = p.sealRefresh(tokens)
	return id, nil
}

func (p *provider) sealRefresh(tokens *oauth2.Token) []byte {
	if tokens.RefreshToken == "" {
		return nil
	}
	return p.box.Seal([]byte(tokens.RefreshToken))
}
