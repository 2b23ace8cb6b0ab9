package account

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"time"

	"belfry/ent"
	"belfry/ent/token"
	"belfry/ent/user"
	"belfry/internal/access"
	"belfry/internal/alert"
	"belfry/internal/audit"
	"belfry/internal/db"
	"belfry/internal/i18n"
)

// vouchedFor is how long the sessions of someone who signs in through the provider last, unless it vouches for them again.
const vouchedFor = 24 * time.Hour

// The provider's answers when it is asked about a person, beside a yes and a failure.
var (
	// ErrLapsed says that Belfry may no longer ask. It tells nothing about the person.
	ErrLapsed = errors.New("the refresh token has expired")
	ErrGone   = errors.New("the provider no longer vouches for this person")
)

func goneKey(userID string) string { return "gone:" + userID }

// Recheck asks the provider about each person who signs in through it, and returns how many it answered for.
// ask gets a sealed refresh token, and leaves Subject empty when the answer has no claims.
func (s *Service) Recheck(ctx context.Context, p Provisioning, ask func(ctx context.Context, refresh []byte) (Identity, error)) (int, error) {
	ctx = access.System(ctx)
	err := s.DB.Tx(ctx, func(tx *db.Tx) error {
		until := time.Now().Add(vouchedFor)
		return tx.Token.Update().Where(token.KindEQ(token.KindSESSION), token.ExpiresAtGT(until), token.HasUserWith(user.OidcSubjectNotNil())).SetExpiresAt(until).Exec(ctx)
	})
	if err != nil {
		return 0, err
	}
	ids, err := s.DB.Strings(ctx, "SELECT id FROM users WHERE length(oidc_refresh_sealed) > 0 AND NOT disabled ORDER BY random()")
	answered := 0
	for _, userID := range ids {
		u, userErr := s.DB.Read.User.Get(ctx, userID)
		if userErr == nil {
			identity, answer := ask(ctx, u.OidcRefreshSealed)
			if userErr = answer; answer == nil || errors.Is(answer, ErrLapsed) || errors.Is(answer, ErrGone) {
				answered++
				// The provider may have spent the old refresh token, so the new one must not be lost.
				userErr = s.DB.Insist(ctx, func(ctx context.Context, tx *db.Tx) error {
					_, err := inTurn(tx.Context(ctx), s, func(tx *db.Tx) (struct{}, error) { return struct{}{}, heed(ctx, tx, u, identity, answer, p) })
					return err
				})
			}
		}
		err = cmp.Or(err, ent.MaskNotFound(userErr))
	}
	return answered, err
}

// heed acts on the provider's answer, unless the person has signed in or been asked about meanwhile.
func heed(ctx context.Context, tx *db.Tx, asked *ent.User, id Identity, answer error, p Provisioning) error {
	u, err := tx.User.Get(ctx, asked.ID)
	if err != nil || !bytes.Equal(u.OidcRefreshSealed, asked.OidcRefreshSealed) {
		return err
	}
	update := tx.User.UpdateOne(u).SetOidcRefreshSealed(id.Refresh)
	sessions := token.And(token.UserID(u.ID), token.KindEQ(token.KindSESSION))
	switch {
	case errors.Is(answer, ErrGone):
		err = cmp.Or(revoke(ctx, tx, u.ID, sessions),
			tx.Token.Update().Where(token.UserID(u.ID), token.KindEQ(token.KindAPI)).SetSuspended(true).Exec(ctx),
			audit.Record(ctx, tx, audit.Actor{Via: audit.ViaProvider}, audit.Entry{Action: "suspendTokens", ResourceID: u.ID, ResourceName: u.Name}),
			alert.Raise(ctx, tx, alert.Alert{
				Kind: alert.UserGone, Key: goneKey(u.ID), Subject: u.Name,
				Detail: i18n.Say("Their sessions are ended and their API tokens suspended. Their schedules run until you disable the account or transfer them."),
			}))
	case answer == nil:
		now := time.Now()
		err = tx.Token.Update().Where(sessions, unexpired(), token.CreatedAtGT(now.Add(vouchedFor-SessionLifetime))).SetExpiresAt(now.Add(vouchedFor)).Exec(ctx)
		if err == nil && id.Subject != "" {
			err = provision(ctx, tx, update, u, id.Groups, p)
		}
	}
	return cmp.Or(err, update.Exec(ctx))
}
