package account

import (
	"context"
	"unicode/utf8"

	"github.com/alexedwards/argon2id"
	"golang.org/x/sync/semaphore"
	"golang.org/x/text/unicode/norm"

	"belfry/ent"
	"belfry/ent/token"
	"belfry/internal/access"
	"belfry/internal/apperr"
	"belfry/internal/db"
)

// The length of a password, in characters.
const (
	minPassword = 8
	maxPassword = 1024
)

// A hash takes 19 MiB, so only a few are made at once however many people try to sign in.
var (
	hashParams = &argon2id.Params{Memory: 19 * 1024, Iterations: 2, Parallelism: 1, SaltLength: 16, KeyLength: 32}
	hashSlots  = semaphore.NewWeighted(2)
)

// hashPassword checks a new password and hashes it. Like matches, it normalises first, since
// keyboards spell umlauts and Hangul in more than one way.
func hashPassword(ctx context.Context, field, password string) (string, error) {
	if utf8.RuneCountInString(password) < minPassword {
		return "", apperr.Invalid(field, "must have at least %d characters", minPassword)
	}
	if err := apperr.Text(field, password, maxPassword); err != nil {
		return "", err
	}
	if err := hashSlots.Acquire(ctx, 1); err != nil {
		return "", err
	}
	defer hashSlots.Release(1)
	return argon2id.CreateHash(norm.NFKC.String(password), hashParams)
}

func optionalHash(ctx context.Context, password *string) (string, error) {
	if password == nil {
		return "", nil
	}
	return hashPassword(ctx, "password", *password)
}

// matches takes as long with no hash as with one, so that its time does not tell who has an account.
func matches(ctx context.Context, password, hash string) (bool, error) {
	if err := hashSlots.Acquire(ctx, 1); err != nil {
		return false, err
	}
	defer hashSlots.Release(1)
	if hash == "" {
		_, err := argon2id.CreateHash(password, hashParams)
		return false, err
	}
	return argon2id.ComparePasswordAndHash(norm.NFKC.String(password), hash)
}

// ChangePassword sets the viewer's own password, and ends their other sessions.
func (s *Service) ChangePassword(ctx context.Context, current, next string) (*ent.User, error) {
	v, err := access.User(ctx)
	if err != nil {
		return nil, err
	}
	u, err := s.DB.Read.User.Get(ctx, v.ID)
	if err != nil {
		return nil, err
	}
	if u.PasswordHash == "" {
		return nil, apperr.Conflict("this account has no password; ask an admin for a link that sets one")
	}
	forgive, err := s.throttle.take(allowance{"change " + v.ID, triesPerClient})
	if err != nil {
		return nil, err
	}
	correct, err := matches(ctx, current, u.PasswordHash)
	if err != nil {
		return nil, err
	}
	if !correct {
		return nil, apperr.Invalid("currentPassword", "is not your password")
	}
	forgive()
	hash, err := hashPassword(ctx, "newPassword", next)
	if err != nil {
		return nil, err
	}
	return db.Get(ctx, s.DB, func(tx *db.Tx) (*ent.User, error) {
		return setPassword(access.System(ctx), tx, v.ID, hash, v.TokenID)
	})
}

// setPassword also ends the user's links and sessions, except the session whose id is keep.
func setPassword(ctx context.Context, tx *db.Tx, userID, hash, keep string) (*ent.User, error) {
	if err := revoke(ctx, tx, userID, token.KindNEQ(token.KindAPI), token.IDNEQ(keep)); err != nil {
		return nil, err
	}
	return tx.User.UpdateOneID(userID).SetPasswordHash(hash).Save(ctx)
}
