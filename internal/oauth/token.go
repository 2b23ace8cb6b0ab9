package oauth

import (
	"cmp"
	"context"
	"time"

	"belfry/ent"
	entsignin "belfry/ent/signin"
	"belfry/internal/access"
	"belfry/internal/alert"
	"belfry/internal/db"
	"belfry/internal/i18n"
	"belfry/internal/target"
)

const (
	// pollEvery is how often those who wait for another's renewal look whether it is done.
	pollEvery = 50 * time.Millisecond
	// takeoverGrace is the time that an overdue renewal gets to store its token, once the database takes writes again.
	takeoverGrace = 4 * db.InsistEvery
)

// Token returns an access token, or nothing when there is no sign-in. When the token is about to expire, one caller on one instance
// renews it, and the others wait. With renew false, it calls nobody and returns the token as it is.
// A lapsed sign-in and a failed renewal give a *target.Failure.
func (s *SignIns) Token(ctx context.Context, h Holder, renew bool) (string, error) {
	ctx = access.System(ctx)
	var first *ent.SignIn
	for ; ctx.Err() == nil; time.Sleep(pollEvery) {
		row, err := find(ctx, s.DB.Read, h)
		if row == nil {
			return "", err
		}
		var g Grant
		if err := s.unseal(row.GrantSealed, &g); err != nil {
			return "", err
		}
		first = cmp.Or(first, row)
		justRenewed := row.Renewals > first.Renewals
		if g.hasAccessToken() && !row.Lapsed && (!renew || justRenewed || !g.expiresSoon()) {
			return g.Token.AccessToken, nil
		}
		if !renew || row.Lapsed && g.NeedsPerson() {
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

// Expire has the next call of Token renew an access token that a server has refused, unless it has been renewed since.
func (s *SignIns) Expire(ctx context.Context, h Holder, token string) error {
	ctx = access.System(ctx)
	row, err := find(ctx, s.DB.Read, h)
	if row == nil {
		return err
	}
	var g Grant
	if err := s.unseal(row.GrantSealed, &g); err != nil {
		return err
	}
	if !g.hasAccessToken() || g.Token.AccessToken != token {
		return nil
	}
	g.Token.Expiry = time.Now()
	return s.DB.Tx(ctx, func(tx *db.Tx) error {
		return tx.SignIn.Update().Where(entsignin.ID(row.ID), entsignin.GrantSealed(row.GrantSealed)).SetGrantSealed(s.seal(g)).Exec(ctx)
	})
}

// takeTurn locks a sign-in for renewal. It reports false if another caller holds the lock, or has renewed it since row was read.
func (s *SignIns) takeTurn(ctx context.Context, row *ent.SignIn) (bool, error) {
	unchanged := entsignin.And(entsignin.ID(row.ID), entsignin.Renewals(row.Renewals))
	taken, err := db.Get(ctx, s.DB, func(tx *db.Tx) (int, error) {
		free := entsignin.Or(entsignin.RenewingUntilIsNil(), entsignin.RenewingUntilLT(time.Now()))
		return tx.SignIn.Update().Where(unchanged, free).SetRenewingUntil(time.Now().Add(2 * providerTimeout)).Save(ctx)
	})
	if err != nil || taken == 0 || row.RenewingUntil == nil {
		return taken > 0, err
	}
	// The one whose turn ran out may hold a new refresh token. Sending the old one could make the provider revoke both.
	time.Sleep(takeoverGrace)
	return s.DB.Read.SignIn.Query().Where(unchanged).Exist(context.WithoutCancel(ctx))
}

func (s *SignIns) renew(ctx context.Context, h Holder, rowID string, g Grant) (string, error) {
	if g.NeedsPerson() && g.Token.RefreshToken == "" {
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
		err := tx.SignIn.Update().Where(entsignin.ID(rowID)).
			SetGrantSealed(s.seal(g)).SetLapsed(false).AddRenewals(1).ClearRenewingUntil().Exec(ctx)
		if err != nil {
			return err
		}
		return alert.Recover(ctx, tx, h.alertKey())
	})
	return token.AccessToken, err
}

func lapsed(h Holder, why i18n.Text) error {
	return target.Fail(Lapsed, "The sign-in for %s has lapsed (%s). Sign in again.", h.Name, why)
}

// Lapse records that the provider no longer accepts a sign-in, alerts the person to whom it belongs, and returns the failure.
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
