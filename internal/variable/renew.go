package variable

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"belfry/ent"
	entsignin "belfry/ent/signin"
	"belfry/internal/access"
	"belfry/internal/alert"
	"belfry/internal/db"
	"belfry/internal/i18n"
	"belfry/internal/target"
)

const (
	// A token with less life than renewBefore left is renewed.
	renewBefore = 30 * time.Second
	// lookEvery is how often those who wait for another's renewal look whether it is done.
	lookEvery = 50 * time.Millisecond
	// takeoverGrace is the time that an overdue renewal gets to store its token, once the database takes writes again.
	takeoverGrace = 4 * db.InsistEvery
)

// Token returns an access token, or nothing when there is no sign-in. Of all who find it stale, on any instance,
// one renews it and the others wait. Without renew it calls nobody, and gives the token as it is. Its errors are package target's.
func (s *SignIns) Token(ctx context.Context, h Holder, renew bool) (string, error) {
	ctx = access.System(ctx)
	var first *ent.SignIn
	for ; ctx.Err() == nil; time.Sleep(lookEvery) {
		row, err := db.OrNil(s.DB.Read.SignIn.Query().Where(h.match()).Only(ctx))
		if row == nil {
			return "", err
		}
		var g Grant
		if err := s.unseal(row.GrantSealed, &g); err != nil {
			return "", err
		}
		first = cmp.Or(first, row)
		justRenewed := row.Renewals > first.Renewals
		if g.hasAccessToken() && !row.Lapsed && (!renew || justRenewed || !g.stale()) {
			return g.Token.AccessToken, nil
		}
		if !renew || row.Lapsed && g.needsPerson() {
			return "", lapsed(h, i18n.Plain("invalid_grant"))
		}
		mine, err := s.takeTurn(ctx, row)
		if err != nil {
			return "", err
		}
		if mine {
			return s.renew(ctx, h, row.ID, g)
		}
	}
	return "", ctx.Err()
}

func (g Grant) hasAccessToken() bool { return g.Token != nil && g.Token.AccessToken != "" }

func (g Grant) stale() bool {
	return !g.Token.Expiry.IsZero() && time.Until(g.Token.Expiry) <= renewBefore
}

func (g Grant) needsPerson() bool { return g.Config.Endpoint.AuthURL != "" }

// takeTurn reports whether the caller is the one to renew a sign-in as it has read it.
func (s *SignIns) takeTurn(ctx context.Context, row *ent.SignIn) (bool, error) {
	unchanged := entsignin.And(entsignin.ID(row.ID), entsignin.Renewals(row.Renewals))
	taken, err := db.Get(ctx, s.DB, func(tx *db.Tx) (int, error) {
		free := entsignin.Or(entsignin.RenewingUntilIsNil(), entsignin.RenewingUntilLT(time.Now()))
		return tx.SignIn.Update().Where(unchanged, free).SetRenewingUntil(time.Now().Add(2 * renewLimit)).Save(ctx)
	})
	if err != nil || taken == 0 || row.RenewingUntil == nil {
		return taken > 0, err
	}
	// The one whose turn ran out may hold a new refresh token. Sending the old one could make the provider revoke both.
	time.Sleep(takeoverGrace)
	return s.DB.Read.SignIn.Query().Where(unchanged).Exist(context.WithoutCancel(ctx))
}

func (s *SignIns) renew(ctx context.Context, h Holder, rowID string, g Grant) (string, error) {
	if g.needsPerson() && g.Token.RefreshToken == "" {
		return "", s.Lapse(ctx, h, i18n.Say("no refresh token"))
	}
	token, err := s.fetchToken(ctx, g)
	if refused(err) {
		return "", s.Lapse(ctx, h, explain(err))
	}
	if err != nil {
		// If this fails too, the turn runs out by itself.
		lasting := context.WithoutCancel(ctx)
		_ = s.DB.Tx(lasting, func(tx *db.Tx) error { return tx.SignIn.UpdateOneID(rowID).ClearRenewingUntil().Exec(lasting) })
		return "", target.Transient(Lapsed, 0, "The token of %s could not be renewed: %s", h.Name, explain(err))
	}
	g.Token = token
	// The provider may have spent the old refresh token, so the new one must not be lost.
	err = s.DB.Insist(ctx, func(ctx context.Context, tx *db.Tx) error {
		err := tx.SignIn.Update().Where(entsignin.ID(rowID)).SetGrantSealed(s.seal(g)).SetLapsed(false).AddRenewals(1).ClearRenewingUntil().Exec(ctx)
		if err != nil {
			return err
		}
		return alert.Recover(ctx, tx, h.alertKey())
	})
	return token.AccessToken, err
}

func (s *SignIns) fetchToken(ctx context.Context, g Grant) (*oauth2.Token, error) {
	ctx, cancel := s.calling(ctx, g)
	defer cancel()
	client := g.Config
	if g.needsPerson() {
		return client.TokenSource(ctx, &oauth2.Token{RefreshToken: g.Token.RefreshToken}).Token()
	}
	request := clientcredentials.Config{
		ClientID: client.ClientID, ClientSecret: client.ClientSecret, TokenURL: client.Endpoint.TokenURL, Scopes: client.Scopes, AuthStyle: client.Endpoint.AuthStyle,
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

func lapsed(h Holder, why i18n.Text) error {
	return target.Fail(Lapsed, "The sign-in for %s has lapsed (%s). Sign in again.", h.Name, why)
}

// Lapse notes that a sign-in is no longer taken, tells whose it is, and returns the failure.
func (s *SignIns) Lapse(ctx context.Context, h Holder, why i18n.Text) error {
	ctx = access.System(context.WithoutCancel(ctx))
	failure := lapsed(h, why)
	err := s.DB.Tx(ctx, func(tx *db.Tx) error {
		if err := tx.SignIn.Update().Where(h.match()).SetLapsed(true).ClearRenewingUntil().Exec(ctx); err != nil {
			return err
		}
		return alert.Raise(ctx, tx, alert.Alert{
			UserID: cmp.Or(h.UserID, h.OwnerID), Kind: alert.SignInLapsed, Key: h.alertKey(), Subject: h.Name, Detail: i18n.Of(failure),
		})
	})
	if err != nil {
		return err
	}
	return failure
}
