package account

import (
	"bytes"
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

// Ask asks the provider about the person whom a sealed refresh token stands for.
// The identity's Subject is empty when the answer has no claims.
type Ask func(ctx context.Context, refresh []byte) (Identity, error)

// Recheck asks the provider about each person who signs in through it, and returns how many it answered for.
// A failure for one person does not stop the others; the first is returned.
func (s *Service) Recheck(ctx context.Context, p Provisioning, ask Ask) (int, error) {
	ctx = access.System(ctx)
	if err := s.shortenSessions(ctx); err != nil {
		return 0, err
	}
	ids, err := s.DB.Strings(ctx, "SELECT id FROM users WHERE length(oidc_refresh_sealed) > 0 AND NOT disabled ORDER BY random()")
	if err != nil {
		return 0, err
	}
	count := 0
	var firstErr error
	for _, userID := range ids {
		answered, err := s.recheckUser(ctx, userID, p, ask)
		if answered {
			count++
		}
		if firstErr == nil {
			firstErr = ent.MaskNotFound(err)
		}
	}
	return count, firstErr
}

// shortenSessions limits all sessions of the provider's users to vouchedFor, also those that began with a password.
func (s *Service) shortenSessions(ctx context.Context) error {
	return s.DB.Tx(ctx, func(tx *db.Tx) error {
		until := time.Now().Add(vouchedFor)
		return tx.Token.Update().
			Where(token.KindEQ(token.KindSESSION), token.ExpiresAtGT(until), token.HasUserWith(user.OidcSubjectNotNil())).
			SetExpiresAt(until).
			Exec(ctx)
	})
}

func (s *Service) recheckUser(ctx context.Context, userID string, p Provisioning, ask Ask) (answered bool, err error) {
	u, err := s.DB.Read.User.Get(ctx, userID)
	if err != nil {
		return false, err
	}
	identity, answer := ask(ctx, u.OidcRefreshSealed)
	if answer != nil && !errors.Is(answer, ErrLapsed) && !errors.Is(answer, ErrGone) {
		return false, answer
	}
	// The old refresh token may be spent now, so Insist retries until the new one is stored.
	return true, s.DB.Insist(ctx, func(ctx context.Context, tx *db.Tx) error {
		if err := tx.LockName(ctx, peopleLock); err != nil {
			return err
		}
		return applyAnswer(ctx, tx, u, identity, answer, p)
	})
}

// applyAnswer acts on the provider's answer, unless the person has signed in or been asked about meanwhile.
func applyAnswer(ctx context.Context, tx *db.Tx, asked *ent.User, id Identity, answer error, p Provisioning) error {
	u, err := tx.User.Get(ctx, asked.ID)
	if err != nil || !bytes.Equal(u.OidcRefreshSealed, asked.OidcRefreshSealed) {
		return err
	}
	update := tx.User.UpdateOne(u).SetOidcRefreshSealed(id.Refresh)
	switch {
	case errors.Is(answer, ErrGone):
		if err := lockOut(ctx, tx, u); err != nil {
			return err
		}
	case answer == nil:
		if err := extendSessions(ctx, tx, u.ID); err != nil {
			return err
		}
		if id.Subject != "" {
			if err := provision(ctx, tx, update, u, id.Groups, p); err != nil {
				return err
			}
		}
	}
	return update.Exec(ctx)
}

// extendSessions gives a user's sessions another vouchedFor, but none beyond SessionLifetime from its start.
func extendSessions(ctx context.Context, tx *db.Tx, userID string) error {
	until := time.Now().Add(vouchedFor)
	return tx.Token.Update().
		Where(token.UserID(userID), token.KindEQ(token.KindSESSION), unexpired(), token.CreatedAtGT(until.Add(-SessionLifetime))).
		SetExpiresAt(until).
		Exec(ctx)
}

// lockOut ends the sessions and suspends the API tokens of someone whom the provider no longer knows, and tells the admins.
func lockOut(ctx context.Context, tx *db.Tx, u *ent.User) error {
	if err := revoke(ctx, tx, u.ID, token.KindEQ(token.KindSESSION)); err != nil {
		return err
	}
	if err := tx.Token.Update().Where(token.UserID(u.ID), token.KindEQ(token.KindAPI)).SetSuspended(true).Exec(ctx); err != nil {
		return err
	}
	entry := audit.Entry{Action: "suspendTokens", ResourceID: u.ID, ResourceName: u.Name}
	if err := audit.Record(ctx, tx, audit.Actor{Via: audit.ViaProvider}, entry); err != nil {
		return err
	}
	detail := i18n.Say(
		"Their sessions are ended and their API tokens suspended. Their schedules run until you disable the account or transfer them.")
	return alert.Raise(ctx, tx, alert.Alert{Kind: alert.UserGone, Key: goneKey(u.ID), Subject: u.Name, Detail: detail})
}
