// Package oauth gets, stores and renews the OAuth tokens of connections, MCP servers and mail channels.
//
// A person signs in through signin.go, token.go keeps the tokens fresh, and grant.go has the calls to the provider.
// Signing in to Belfry itself is the job of package account/auth.
package oauth

import (
	"context"
	"encoding/json"
	"time"

	"golang.org/x/oauth2"

	"belfry/ent"
	"belfry/ent/predicate"
	entsignin "belfry/ent/signin"
	"belfry/internal/access"
	"belfry/internal/alert"
	"belfry/internal/config"
	"belfry/internal/db"
	"belfry/internal/id"
	"belfry/internal/secret"
)

// Lapsed is the reason code of a run that lacks an OAuth sign-in.
const Lapsed = "sign_in_lapsed"

// SignIns keeps OAuth tokens fresh.
type SignIns struct {
	DB     *db.DB
	Box    *secret.Box
	Config *config.Config
}

// Holder is the variable, the MCP server or the mail channel that a sign-in is for.
type Holder struct {
	ID   string
	Name string
	// UserID is set for a person's own sign-in, and empty for one that everybody uses.
	UserID string
	// OwnerID is who is told when a sign-in that everybody uses lapses.
	OwnerID string
}

func (h Holder) match() predicate.SignIn {
	return entsignin.And(entsignin.HolderID(h.ID), entsignin.UserID(h.UserID))
}

func (h Holder) alertKey() string { return "sign-in:" + h.ID + h.UserID }

// find returns a holder's sign-in, or nil.
func find(ctx context.Context, c *ent.Client, h Holder) (*ent.SignIn, error) {
	return db.OrNil(c.SignIn.Query().Where(h.match()).Only(access.System(ctx)))
}

func (s *SignIns) seal(value any) []byte {
	plain, _ := json.Marshal(value) // it has only strings and times
	return s.Box.Seal(plain)
}

func (s *SignIns) unseal(sealed []byte, into any) error {
	plain, err := s.Box.Open(sealed)
	if err != nil {
		return err
	}
	return json.Unmarshal(plain, into)
}

// Ensure stores a grant that needs no person to sign in, unless the holder has one already.
func (s *SignIns) Ensure(ctx context.Context, h Holder, g Grant) error {
	row, err := find(ctx, s.DB.Read, h)
	if err != nil || row != nil {
		return err
	}
	const insert = "INSERT INTO sign_ins (id, holder_id, grant_sealed, created_at) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING"
	return s.DB.Tx(ctx, func(tx *db.Tx) error {
		_, err := tx.Exec(ctx, insert, id.New("sgn"), h.ID, s.seal(g), time.Now())
		return err
	})
}

// Reconfigure gives a stored sign-in another client secret or scope.
// It keeps the stored refresh token, since the provider may have replaced the one that was first entered.
func (s *SignIns) Reconfigure(ctx context.Context, tx *db.Tx, h Holder, client oauth2.Config) error {
	ctx = access.System(ctx)
	row, err := find(ctx, tx.Client, h)
	if row == nil {
		return err
	}
	var g Grant
	if s.unseal(row.GrantSealed, &g) != nil || g.Token == nil {
		return Forget(ctx, tx, h.ID)
	}
	g.Config = client
	g.Token = &oauth2.Token{RefreshToken: g.Token.RefreshToken}
	return tx.SignIn.UpdateOne(row).SetGrantSealed(s.seal(g)).Exec(ctx)
}

// Forget ends all sign-ins of a holder.
func Forget(ctx context.Context, tx *db.Tx, holderID string) error {
	if _, err := tx.SignIn.Delete().Where(entsignin.HolderID(holderID)).Exec(access.System(ctx)); err != nil {
		return err
	}
	return alert.Resolve(ctx, tx, Holder{ID: holderID}.alertKey())
}

// Standing is true for a sign-in that holds, false for one that has lapsed, and nil for none.
func (s *SignIns) Standing(ctx context.Context, holderID, userID string) (*bool, error) {
	row, err := find(ctx, s.DB.Read, Holder{ID: holderID, UserID: userID})
	if row == nil {
		return nil, err
	}
	return new(!row.Lapsed), nil
}
