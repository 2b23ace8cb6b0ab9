package account

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"

	"belfry/ent"
	"belfry/ent/group"
	"belfry/ent/token"
	"belfry/ent/user"
	"belfry/internal/access"
	"belfry/internal/alert"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/audit"
	"belfry/internal/db"
	"belfry/internal/tmpl"
)

// Identity is a person as an OpenID Connect provider vouches for them.
type Identity struct {
	Issuer, Subject, Email, Name string
	// EmailVerified is nil when the provider does not say.
	EmailVerified *bool
	Groups        []string
	// GroupsUnknown says that the person has groups which the provider did not list. They keep what they had.
	GroupsUnknown bool
	// Refresh is the provider's refresh token, sealed; empty when it gave none.
	Refresh []byte
}

// Provisioning is what a sign-in through the provider may change.
type Provisioning struct {
	CreateUsers bool
	// AdminGroup, unless it is empty, decides at each sign-in who is an admin.
	AdminGroup string
}

// The reasons for which someone whom the provider knows is not let in.
var (
	ErrNoAccount  = errors.New("there is no account for this person")
	ErrDisabled   = errors.New("the account is disabled")
	ErrUnverified = errors.New("the provider gave no verified email address")
	ErrOtherLogin = errors.New("the account with this address belongs to another identity")
)

// SignInAs finds or creates the user for an identity, brings their groups up to date, and returns the secret of a new session.
func (s *Service) SignInAs(ctx context.Context, id Identity, p Provisioning, b Browser) (string, error) {
	ctx = access.System(ctx)
	return inTurn(ctx, s, func(tx *db.Tx) (string, error) {
		subject := db.Clean(id.Issuer + " " + id.Subject)
		u, err := tx.User.Query().Where(user.OidcSubject(subject)).Only(ctx)
		if ent.IsNotFound(err) {
			u, err = adopt(ctx, tx, id, p)
		}
		if err != nil {
			return "", err
		}
		if u.Disabled {
			return "", ErrDisabled
		}
		update := tx.User.UpdateOne(u).SetOidcSubject(subject).SetOidcRefreshSealed(id.Refresh)
		if id.GroupsUnknown {
			slog.WarnContext(ctx, "the provider listed no groups for a user who has too many; have it send only those assigned to Belfry",
				"user", u.ID)
		} else if err := provision(ctx, tx, update, u, id.Groups, p); err != nil {
			return "", err
		}
		u, err = update.Save(ctx)
		if err != nil {
			return "", err
		}
		if err := revoke(ctx, tx, u.ID, token.KindEQ(token.KindPASSWORD)); err != nil {
			return "", err
		}
		if err := alert.Recover(ctx, tx, goneKey(u.ID)); err != nil {
			return "", err
		}
		return startSession(ctx, tx, u, b, "signIn", audit.ViaSession)
	})
}

// provision brings a user's groups and admin right in line with the provider's groups.
func provision(ctx context.Context, tx *db.Tx, update *ent.UserUpdateOne, u *ent.User, groups []string, p Provisioning) error {
	mapped, err := tx.Group.Query().Where(group.OidcNameNEQ("")).All(ctx)
	if err != nil {
		return err
	}
	present, err := groupsOf(ctx, tx, u.ID)
	if err != nil {
		return err
	}
	var changed []string
	for _, g := range mapped {
		belongs := slices.Contains(groups, g.OidcName)
		if belongs == slices.Contains(present, g.ID) {
			continue
		}
		changed = append(changed, g.ID)
		if belongs {
			update.AddGroupIDs(g.ID)
		} else {
			update.RemoveGroupIDs(g.ID)
		}
	}
	if err := logProvisioned(ctx, tx, u, changed); err != nil {
		return err
	}
	if p.AdminGroup == "" {
		return nil
	}
	// The last admin stays one, whatever the provider says.
	err = keepAnAdmin(ctx, tx, u)
	isLastAdmin := errors.Is(err, errLastAdmin)
	if err != nil && !isLastAdmin {
		return err
	}
	update.SetAdmin(isLastAdmin || slices.Contains(groups, p.AdminGroup))
	return nil
}

// adopt finds or creates the user for an identity that signs in for the first time. An existing account is adopted
// only for a verified address. Otherwise anyone who can choose their address at the provider could take it over.
func adopt(ctx context.Context, tx *db.Tx, id Identity, p Provisioning) (*ent.User, error) {
	if id.Email == "" || !api.Or(id.EmailVerified, true) {
		return nil, ErrUnverified
	}
	u, err := tx.User.Query().Where(user.Email(normalEmail(id.Email))).Only(ctx)
	switch {
	case ent.IsNotFound(err) && p.CreateUsers:
		name := cmp.Or(tmpl.OneLine(db.Clean(id.Name), apperr.MaxName-1), id.Email)
		return createUser(ctx, tx, api.CreateUserInput{Name: name, Email: id.Email}, "")
	case ent.IsNotFound(err):
		return nil, ErrNoAccount
	case err != nil:
		return nil, err
	case id.EmailVerified == nil:
		return nil, ErrUnverified
	case u.OidcSubject != nil && !strings.HasPrefix(*u.OidcSubject, id.Issuer+" "):
		return u, nil // the installation has moved to another provider
	case u.OidcSubject != nil:
		return nil, ErrOtherLogin
	}
	return u, nil
}
