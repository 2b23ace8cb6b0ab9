package account

import (
	"context"
	"log/slog"
	"net/netip"
	"time"

	"belfry/ent"
	"belfry/ent/token"
	"belfry/ent/user"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/audit"
	"belfry/internal/db"
	"belfry/internal/i18n"
	"belfry/internal/tmpl"
)

// SessionLifetime is how long a browser stays signed in.
const SessionLifetime = 30 * 24 * time.Hour

// Browser is where a sign-in comes from.
type Browser struct {
	Address   netip.Addr
	UserAgent string
}

// network is what the throttle counts as one address. One IPv6 machine has a whole /64.
func (b Browser) network() string {
	if prefix, err := b.Address.Prefix(64); err == nil && b.Address.Is6() {
		return prefix.String()
	}
	return b.Address.String()
}

var errWrongPassword = &apperr.Error{Code: apperr.CodeUnauthenticated, Message: i18n.Say("wrong email or password")}

// SignIn checks a password and returns the secret of a new session. It answers alike for an
// unknown address, a disabled user and a wrong password.
func (s *Service) SignIn(ctx context.Context, email, password string, b Browser) (string, error) {
	email = normalEmail(email)
	if len(email) > 4*maxEmail {
		return "", errWrongPassword
	}
	forgive, err := s.throttle.take(allowance{"client " + b.network() + " " + email, triesPerClient},
		allowance{"account " + email, triesPerAccount}, allowance{"address " + b.network(), triesPerAddress})
	if err != nil {
		return "", err
	}
	ctx = access.System(ctx)
	u, err := s.DB.Read.User.Query().Where(user.Email(email), user.Disabled(false)).Only(ctx)
	if ent.IsNotFound(err) {
		u = &ent.User{}
	} else if err != nil {
		return "", err
	}
	correct, err := matches(ctx, password, u.PasswordHash)
	if err != nil {
		return "", err
	}
	if !correct {
		slog.WarnContext(ctx, "refused a sign-in", "user", u.ID, "address", b.Address)
		return "", errWrongPassword
	}
	forgive()
	return inTurn(ctx, s, func(tx *db.Tx) (string, error) {
		// The password may have been reset, or the user disabled, while the hash was computed.
		unchanged, err := tx.User.Query().Where(user.ID(u.ID), user.PasswordHash(u.PasswordHash), user.Disabled(false)).Exist(ctx)
		if err != nil {
			return "", err
		}
		if !unchanged {
			return "", errWrongPassword
		}
		return startSession(ctx, tx, u, b, "signIn", audit.ViaSession)
	})
}

// startSession signs a user in, which also ends a suspension of their API tokens, and records the action that led to it.
func startSession(ctx context.Context, tx *db.Tx, u *ent.User, b Browser, action, via string) (string, error) {
	now := time.Now()
	lifetime := SessionLifetime
	if u.OidcSubject != nil {
		lifetime = vouchedFor
	}
	create := tx.Token.Create().SetKind(token.KindSESSION).SetUserID(u.ID).
		SetName(tmpl.OneLine(db.Clean(b.UserAgent), 300)).SetAddress(b.Address.String()).
		SetExpiresAt(now.Add(lifetime)).SetLastUsedAt(now)
	_, secret, err := issue(ctx, create, "")
	if err != nil {
		return "", err
	}
	if err := tx.User.UpdateOneID(u.ID).SetLastSignInAt(now).Exec(ctx); err != nil {
		return "", err
	}
	if err := tx.Token.Update().Where(token.UserID(u.ID), token.Suspended(true)).SetSuspended(false).Exec(ctx); err != nil {
		return "", err
	}
	actor := audit.Actor{ID: u.ID, Email: u.Email, Via: via}
	return secret, audit.Record(ctx, tx, actor, audit.Entry{Action: action, ResourceID: u.ID, ResourceName: u.Name})
}

// SignOut ends the session with this secret, if there is one.
func (s *Service) SignOut(ctx context.Context, secret string) error {
	v, _, err := s.Authenticate(ctx, token.KindSESSION, secret)
	if apperr.Is(err, apperr.CodeUnauthenticated) {
		return nil
	} else if err != nil {
		return err
	}
	return s.DB.Tx(ctx, func(tx *db.Tx) error {
		if err := revoke(access.System(ctx), tx, v.ID, token.ID(v.TokenID)); err != nil {
			return err
		}
		return audit.Record(ctx, tx, audit.ActorOf(v), audit.Entry{Action: "signOut", ResourceID: v.ID, ResourceName: v.Name})
	})
}

// Sessions lists the viewer's sessions.
func (s *Service) Sessions(ctx context.Context) ([]*api.Session, error) {
	rows, err := s.own(ctx, token.KindSESSION, unexpired())
	sessions := make([]*api.Session, len(rows))
	for i, t := range rows {
		sessions[i] = &api.Session{
			ID: t.ID, CreatedAt: t.CreatedAt, LastUsedAt: t.LastUsedAt, UserAgent: t.Name, Address: t.Address,
			Current: t.ID == access.From(ctx).TokenID,
		}
	}
	return sessions, err
}

// EndSession signs one of the viewer's browsers out.
func (s *Service) EndSession(ctx context.Context, id string) (string, error) {
	return s.deleteOwn(ctx, token.KindSESSION, "session", id)
}
