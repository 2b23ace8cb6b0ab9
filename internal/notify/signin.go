package notify

import (
	"context"
	"errors"
	"strings"

	"golang.org/x/oauth2"

	"belfry/ent"
	"belfry/internal/channel"
	"belfry/internal/channel/email"
	"belfry/internal/db"
	"belfry/internal/i18n"
	"belfry/internal/oauth"
	"belfry/internal/target"
)

// A mail channel's OAuth tokens are kept like any other sign-in's. Its settings hold only the refresh token that was first given.

// oauthOf is nil for settings that do not sign in by OAuth.
func oauthOf(settings channel.Channel) *email.OAuth {
	if mail, isMail := settings.(*email.Config); isMail {
		return mail.OAuth
	}
	return nil
}

func holderOf(row *ent.Channel) oauth.Holder { return oauth.Holder{ID: row.ID, Name: row.Name} }

func grantOf(o *email.OAuth) oauth.Grant {
	return oauth.Grant{
		Config: oauth2.Config{
			ClientID: o.ClientID, ClientSecret: o.ClientSecret, Scopes: strings.Fields(o.Scope),
			Endpoint: oauth2.Endpoint{TokenURL: o.TokenURL, AuthStyle: oauth2.AuthStyleInParams},
		},
		Token:   &oauth2.Token{RefreshToken: o.RefreshToken},
		Pasted:  o.RefreshToken != "",
		Trusted: true, // only admins set up channels
	}
}

// accessToken is email.Config's AccessToken for a stored channel.
func (s *Service) accessToken(ctx context.Context, row *ent.Channel, o *email.OAuth) (string, error) {
	if err := s.SignIns.Ensure(ctx, holderOf(row), grantOf(o)); err != nil {
		return "", &channel.Error{Message: i18n.Of(err)}
	}
	token, err := s.SignIns.Token(ctx, holderOf(row), true)
	if err != nil {
		failure, judged := errors.AsType[*target.Failure](err)
		return "", &channel.Error{Message: i18n.Of(err), Permanent: judged && !failure.Transient}
	}
	return token, nil
}

// updateSignIn makes a channel's sign-in follow an edit of its settings. Either may be nil.
func (s *Service) updateSignIn(ctx context.Context, tx *db.Tx, row *ent.Channel, before, after *email.OAuth) error {
	if before == nil || after == nil {
		return oauth.Forget(ctx, tx, row.ID)
	}
	if before.RefreshToken != after.RefreshToken || before.TokenURL != after.TokenURL || before.ClientID != after.ClientID {
		return oauth.Forget(ctx, tx, row.ID)
	}
	if *before == *after {
		return nil
	}
	return s.SignIns.Reconfigure(ctx, tx, holderOf(row), grantOf(after).Config)
}
