package account

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"log/slog"
	"strings"
	"time"

	"belfry/ent"
	"belfry/ent/predicate"
	"belfry/ent/token"
	"belfry/ent/user"
	"belfry/internal/access"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/i18n"
)

const (
	// apiTokenPrefix lets people and secret scanners recognise a token.
	apiTokenPrefix = "belfry_"
	maxAPITokens   = 100
	// touchEvery spares most requests the write that notes a token's use.
	touchEvery = 5 * time.Minute
)

// digest needs no salt or stretching: a secret is 128 random bits or more.
func digest(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

// issue stores a token with a fresh secret.
func issue(ctx context.Context, create *ent.TokenCreate, prefix string) (row *ent.Token, secret string, err error) {
	secret = prefix + strings.ToLower(rand.Text())
	row, err = create.SetHash(digest(secret)).Save(ctx)
	return row, secret, err
}

func unexpired() predicate.Token {
	return token.Or(token.ExpiresAtIsNil(), token.ExpiresAtGT(time.Now()))
}

// revoke deletes those of a user's tokens that match, and has their open connections closed.
func revoke(ctx context.Context, tx *db.Tx, userID string, which ...predicate.Token) error {
	tx.Publish(access.Changed(userID))
	_, err := tx.Token.Delete().Where(token.UserID(userID)).Where(which...).Exec(ctx)
	return err
}

// Authenticate returns the viewer that a session's or an API token's secret stands for, and when it expires, if ever.
func (s *Service) Authenticate(ctx context.Context, kind token.Kind, secret string) (*access.Viewer, *time.Time, error) {
	ctx = access.System(ctx)
	row, err := s.DB.Read.Token.Query().Where(token.Hash(digest(secret)), token.KindEQ(kind), unexpired()).Only(ctx)
	if ent.IsNotFound(err) {
		return nil, nil, apperr.Unauthenticated()
	} else if err != nil {
		return nil, nil, err
	}
	if row.Suspended {
		message := i18n.Say("this token is suspended until its user signs in again")
		return nil, nil, &apperr.Error{Code: apperr.CodeUnauthenticated, Message: message}
	}
	viewers, err := access.Viewers(ctx, s.DB.Read, row.UserID)
	if err != nil {
		return nil, nil, err
	}
	v := viewers[row.UserID]
	if v == nil {
		return nil, nil, apperr.Unauthenticated()
	}
	v.TokenID = row.ID
	v.Session = kind == token.KindSESSION
	v.ReadOnly = row.ReadOnly
	v.RunOnly = row.RunOnly
	v.Tag = row.Tag
	if kind == token.KindAPI {
		v.TokenName = row.Name
	}
	// A token that is limited to a tag has no admin rights, since those would pass the limit.
	if row.Tag != "" {
		v.Admin = false
	}
	s.noteUse(ctx, row)
	return v, row.ExpiresAt, nil
}

// noteUse stores when a token was last used. A failure is only logged, so that people can still read while the disk is full.
func (s *Service) noteUse(ctx context.Context, row *ent.Token) {
	if row.LastUsedAt != nil && time.Since(*row.LastUsedAt) <= touchEvery {
		return
	}
	err := s.DB.Tx(ctx, func(tx *db.Tx) error {
		return tx.Token.Update().Where(token.ID(row.ID)).SetLastUsedAt(time.Now()).Exec(ctx)
	})
	if err != nil && ctx.Err() == nil {
		slog.WarnContext(ctx, "could not note the use of a token", "error", err)
	}
}

// own returns the viewer's tokens of one kind, newest first. It names the user, since the rules show an admin everyone's.
func (s *Service) own(ctx context.Context, kind token.Kind, which ...predicate.Token) ([]*ent.Token, error) {
	v, err := access.User(ctx)
	if err != nil {
		return nil, err
	}
	return s.DB.Read.Token.Query().Where(token.UserID(v.ID), token.KindEQ(kind)).Where(which...).Order(ent.Desc(token.FieldID)).All(ctx)
}

func (s *Service) deleteOwn(ctx context.Context, kind token.Kind, what, id string) (string, error) {
	rows, err := s.own(ctx, kind, token.ID(db.Clean(id)))
	if err != nil {
		return "", err
	}
	if len(rows) == 0 {
		return "", apperr.NotFound(what)
	}
	return id, s.DB.Tx(ctx, func(tx *db.Tx) error { return revoke(ctx, tx, rows[0].UserID, token.ID(id)) })
}

func enabledUser(ctx context.Context, tx *db.Tx, email string) (*ent.User, error) {
	u, err := tx.User.Query().Where(user.Email(normalEmail(email))).Only(ctx)
	switch {
	case ent.IsNotFound(err):
		return nil, apperr.Invalid("email", "no user has the address %s", email)
	case err == nil && u.Disabled:
		return nil, apperr.Invalid("email", "%s is disabled", email)
	}
	return u, err
}

// expiredTokensKept is how long an expired token stays listed, so that its owner can see why a client stopped.
const expiredTokensKept = 30 * 24 * time.Hour

// Sweep deletes tokens that expired long ago, and returns how many.
func (s *Service) Sweep(ctx context.Context) (int, error) {
	return db.Get(ctx, s.DB, func(tx *db.Tx) (int, error) {
		return tx.Token.Delete().Where(token.ExpiresAtLT(time.Now().Add(-expiredTokensKept))).Exec(access.System(ctx))
	})
}

// TokensFate is what a restore does with the backup's API tokens.
type TokensFate int

// A suspended token works again once its user has signed in.
const (
	SuspendTokens TokensFate = iota
	KeepTokens
	RevokeTokens
)

// EndAll ends every session and password link of a restored backup.
func (s *Service) EndAll(ctx context.Context, apiTokens TokensFate) error {
	ctx = access.System(ctx)
	kinds := []token.Kind{token.KindSESSION, token.KindPASSWORD}
	if apiTokens == RevokeTokens {
		kinds = append(kinds, token.KindAPI)
	}
	return s.DB.Tx(ctx, func(tx *db.Tx) error {
		if _, err := tx.Token.Delete().Where(token.KindIn(kinds...)).Exec(ctx); err != nil {
			return err
		}
		if apiTokens == SuspendTokens {
			if err := tx.Token.Update().Where(token.KindEQ(token.KindAPI)).SetSuspended(true).Exec(ctx); err != nil {
				return err
			}
		}
		// The provider has replaced these refresh tokens since the backup, and would treat an old one as stolen.
		return tx.User.Update().ClearOidcRefreshSealed().Exec(ctx)
	})
}
