package account

import (
	"context"
	"fmt"
	"time"

	"belfry/ent"
	"belfry/ent/channel"
	"belfry/ent/token"
	"belfry/ent/user"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/audit"
	"belfry/internal/db"
	"belfry/internal/i18n"
	"belfry/internal/markup"
)

// How long a link works.
const (
	SetupLifetime      = 30 * time.Minute
	invitationLifetime = 7 * 24 * time.Hour
	resetLifetime      = 24 * time.Hour
	mailedLifetime     = time.Hour
)

var errLinkGone = &apperr.Error{Code: apperr.CodeNotFound, Message: i18n.Say("this link has expired or was used already")}

func hasAdmin(ctx context.Context, c *ent.Client) (bool, error) {
	return c.User.Query().Where(user.Admin(true)).Exist(access.System(ctx))
}

// NeedsSetup reports whether the installation has no admin yet.
func (s *Service) NeedsSetup(ctx context.Context) (bool, error) {
	has, err := hasAdmin(ctx, s.DB.Read)
	return !has, err
}

// SetupLink returns a link that creates the first admin, or "" when there is one. The key of each
// link is in its fragment, which browsers send to no server and so to no log.
func (s *Service) SetupLink(ctx context.Context) (string, error) {
	if needed, err := s.NeedsSetup(ctx); err != nil || !needed {
		return "", err
	}
	return db.Get(ctx, s.DB, func(tx *db.Tx) (string, error) {
		create := tx.Token.Create().SetKind(token.KindSETUP).SetExpiresAt(time.Now().Add(SetupLifetime))
		_, secret, err := issue(access.System(ctx), create, "")
		return s.PublicURL + "/setup#" + secret, err
	})
}

// CreatePasswordLink makes an invitation or a reset link, for an admin. An invitation is mailed too, where there is a mail channel.
func (s *Service) CreatePasswordLink(ctx context.Context, userID string) (*api.PasswordLink, error) {
	return administer(ctx, s, func(tx *db.Tx) (*api.PasswordLink, error) {
		u, err := access.ForWrite(ctx, "user", tx.User.Get, userID)
		if err != nil {
			return nil, err
		}
		if u.Disabled {
			return nil, apperr.Conflict("%s is disabled; enable them first", u.Name)
		}
		link, err := s.replaceLinks(ctx, tx, u)
		if err != nil {
			return nil, err
		}
		if isInvitation := u.PasswordHash == ""; isInvitation && s.Mail != nil {
			body := fmt.Sprintf(invitationMail, markup.Escape(access.From(ctx).Name), link.URL)
			link.Mailed, err = s.Mail(ctx, tx, u.Email, "You are invited to Belfry", body)
		}
		return link, err
	})
}

const invitationMail = `%s has made an account for you in Belfry.

[Choose your password](%s)

The link works once, for seven days.`

// CreatePasswordLinkByCommand is CreatePasswordLink for whoever can open the database.
func (s *Service) CreatePasswordLinkByCommand(ctx context.Context, email string) (*api.PasswordLink, error) {
	ctx = access.System(ctx)
	return inTurn(ctx, s, func(tx *db.Tx) (*api.PasswordLink, error) {
		u, err := enabledUser(ctx, tx, email)
		if err != nil {
			return nil, err
		}
		if err := recordCommand(ctx, tx, "createPasswordLink", u); err != nil {
			return nil, err
		}
		return s.replaceLinks(ctx, tx, u)
	})
}

func (s *Service) replaceLinks(ctx context.Context, tx *db.Tx, u *ent.User) (*api.PasswordLink, error) {
	if err := revoke(ctx, tx, u.ID, token.KindEQ(token.KindPASSWORD)); err != nil {
		return nil, err
	}
	if u.PasswordHash == "" {
		return s.passwordLink(ctx, tx, u, invitationLifetime)
	}
	return s.passwordLink(ctx, tx, u, resetLifetime)
}

func (s *Service) passwordLink(ctx context.Context, tx *db.Tx, u *ent.User, lifetime time.Duration) (*api.PasswordLink, error) {
	expires := time.Now().Add(lifetime)
	_, secret, err := issue(ctx, tx.Token.Create().SetKind(token.KindPASSWORD).SetUserID(u.ID).SetExpiresAt(expires), "")
	return &api.PasswordLink{URL: s.PublicURL + "/password#" + secret, ExpiresAt: expires}, err
}

// CanMail reports whether MailPasswordLink has a way to send.
func (s *Service) CanMail(ctx context.Context) (bool, error) {
	if s.Mail == nil {
		return false, nil
	}
	return s.DB.Read.Channel.Query().Where(channel.KindEQ(channel.KindEMAIL)).Exist(access.System(ctx))
}

const resetMail = `Someone asked to reset the password of your Belfry account.

[Choose a new password](%s)

The link works once, for an hour. If you did not ask for it, ignore this mail: your password stays as it is.`

// MailPasswordLink mails a reset link to a user who has a password. It does not tell whether there is such a user.
func (s *Service) MailPasswordLink(ctx context.Context, email string, b Browser) error {
	email = normalEmail(email)
	if err := apperr.Text("email", email, maxEmail); err != nil {
		return err
	}
	_, err := s.throttle.take(allowance{"mail " + email, mailsPerAccount}, allowance{"mail from " + b.network(), triesPerClient})
	if err != nil {
		return err
	}
	if can, err := s.CanMail(ctx); err != nil || !can {
		return err
	}
	ctx = access.System(ctx)
	return s.DB.Tx(ctx, func(tx *db.Tx) error {
		u, err := tx.User.Query().Where(user.Email(email), user.Disabled(false), user.PasswordHashNEQ("")).Only(ctx)
		if err != nil {
			return ent.MaskNotFound(err)
		}
		link, err := s.passwordLink(ctx, tx, u, mailedLifetime)
		if err != nil {
			return err
		}
		_, err = s.Mail(ctx, tx, u.Email, "Reset your Belfry password", fmt.Sprintf(resetMail, link.URL))
		return err
	})
}

// Link says what a link is for, before it is used.
type Link struct {
	// Kind is setup, invitation or reset.
	Kind  string `json:"kind"`
	Email string `json:"email"`
}

// Link looks a link up by its key.
func (s *Service) Link(ctx context.Context, secret string) (*Link, error) {
	row, err := findLink(ctx, s.DB.Read, secret, token.KindSETUP, token.KindPASSWORD)
	switch {
	case err != nil:
		return nil, err
	case row.Kind == token.KindSETUP:
		return &Link{Kind: "setup"}, nil
	case row.Edges.User.PasswordHash == "":
		return &Link{Kind: "invitation", Email: row.Edges.User.Email}, nil
	}
	return &Link{Kind: "reset", Email: row.Edges.User.Email}, nil
}

func findLink(ctx context.Context, c *ent.Client, secret string, kinds ...token.Kind) (*ent.Token, error) {
	row, err := c.Token.Query().Where(token.Hash(digest(secret)), token.KindIn(kinds...), unexpired()).WithUser().Only(access.System(ctx))
	if ent.IsNotFound(err) {
		return nil, errLinkGone
	}
	if err != nil || row.Kind != token.KindSETUP {
		return row, err
	}
	done, err := hasAdmin(ctx, c)
	if done {
		return nil, errLinkGone
	}
	return row, err
}

// useLink hashes a password for the holder of a link, has apply store it, and signs that user in.
// The link is checked before the costly hash, and again in the transaction, so that it works once.
func (s *Service) useLink(ctx context.Context, kind token.Kind, secret, password, action string, b Browser,
	apply func(ctx context.Context, tx *db.Tx, link *ent.Token, hash string) (*ent.User, error),
) (string, error) {
	if _, err := findLink(ctx, s.DB.Read, secret, kind); err != nil {
		return "", err
	}
	hash, err := hashPassword(ctx, "password", password)
	if err != nil {
		return "", err
	}
	ctx = access.System(ctx)
	return inTurn(ctx, s, func(tx *db.Tx) (string, error) {
		link, err := findLink(ctx, tx.Client, secret, kind)
		if err != nil {
			return "", err
		}
		u, err := apply(ctx, tx, link, hash)
		if err != nil {
			return "", err
		}
		return startSession(ctx, tx, u, b, action, audit.ViaLink)
	})
}

// CreateFirstAdmin uses a set-up link, and returns the secret of the new admin's session.
func (s *Service) CreateFirstAdmin(ctx context.Context, secret, name, email, password string, b Browser) (string, error) {
	create := func(ctx context.Context, tx *db.Tx, _ *ent.Token, hash string) (*ent.User, error) {
		return createUser(ctx, tx, api.CreateUserInput{Name: name, Email: email, Admin: new(true)}, hash)
	}
	return s.useLink(ctx, token.KindSETUP, secret, password, "createFirstAdmin", b, create)
}

// SetPassword uses an invitation or a reset link, and returns the secret of the user's only session.
func (s *Service) SetPassword(ctx context.Context, secret, password string, b Browser) (string, error) {
	set := func(ctx context.Context, tx *db.Tx, link *ent.Token, hash string) (*ent.User, error) {
		return setPassword(ctx, tx, link.UserID, hash, "")
	}
	return s.useLink(ctx, token.KindPASSWORD, secret, password, "setPassword", b, set)
}
