package account

import (
	"context"
	"net/mail"
	"strings"

	"belfry/ent"
	"belfry/ent/grant"
	"belfry/ent/group"
	"belfry/ent/orgunit"
	"belfry/ent/token"
	"belfry/ent/user"
	"belfry/internal/access"
	"belfry/internal/access/ownable"
	"belfry/internal/alert"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/audit"
	"belfry/internal/db"
	"belfry/internal/i18n"
)

const maxEmail = 254

func normalEmail(email string) string { return strings.ToLower(strings.TrimSpace(db.Clean(email))) }

// freeEmail returns an address as it is stored, and refuses one that is malformed or that a user other than self has.
func freeEmail(ctx context.Context, tx *db.Tx, email, self string) (string, error) {
	email = normalEmail(email)
	if err := apperr.Text("email", email, maxEmail); err != nil {
		return "", err
	}
	if parsed, err := mail.ParseAddress(email); err != nil || parsed.Address != email {
		return "", apperr.Invalid("email", "must be an email address, such as ada@example.com")
	}
	taken, err := tx.User.Query().Where(user.Email(email), user.IDNEQ(self)).Exist(ctx)
	if taken {
		err = &apperr.Error{Code: apperr.CodeConflict, Field: "email", Message: i18n.Say("a user with this address exists already")}
	}
	return email, err
}

func searchText(name, email string) string { return strings.ToLower(name) + "\n" + email }

// CreateUser adds a user, for an admin.
func (s *Service) CreateUser(ctx context.Context, in api.CreateUserInput) (*ent.User, error) {
	if _, err := access.Admin(ctx); err != nil {
		return nil, err
	}
	hash, err := optionalHash(ctx, in.Password)
	if err != nil {
		return nil, err
	}
	return inTurn(ctx, s, func(tx *db.Tx) (*ent.User, error) {
		u, err := createUser(ctx, tx, in, hash)
		if err != nil {
			return nil, err
		}
		return u, logGroupsOf(ctx, tx, u.ID, nil)
	})
}

// CreateUserByCommand is CreateUser for whoever can open the database.
func (s *Service) CreateUserByCommand(ctx context.Context, in api.CreateUserInput) (*ent.User, error) {
	hash, err := optionalHash(ctx, in.Password)
	if err != nil {
		return nil, err
	}
	ctx = access.System(ctx)
	return inTurn(ctx, s, func(tx *db.Tx) (*ent.User, error) {
		u, err := createUser(ctx, tx, in, hash)
		if err != nil {
			return nil, err
		}
		return u, recordCommand(ctx, tx, "createUser", u)
	})
}

// recordCommand logs what the command line did to a user.
func recordCommand(ctx context.Context, tx *db.Tx, action string, u *ent.User) error {
	entry := audit.Entry{Action: action, ResourceID: u.ID, ResourceName: u.Name}
	return audit.Record(ctx, tx, audit.Actor{Via: audit.ViaCommand}, entry)
}

func createUser(ctx context.Context, tx *db.Tx, in api.CreateUserInput, passwordHash string) (*ent.User, error) {
	name, err := apperr.Name("name", in.Name)
	if err != nil {
		return nil, err
	}
	email, err := freeEmail(ctx, tx, in.Email, "")
	if err != nil {
		return nil, err
	}
	create := tx.User.Create().SetName(name).SetEmail(email).SetSearchText(searchText(name, email)).
		SetAdmin(api.Or(in.Admin, false)).SetPasswordHash(passwordHash)
	if err := place(ctx, tx, create.Mutation(), in.Permissions, in.GroupIds, in.OrgUnitID); err != nil {
		return nil, err
	}
	return create.Save(ctx)
}

// place sets those of a user's permissions, groups and unit that are given.
func place(
	ctx context.Context, tx *db.Tx, m *ent.UserMutation, permissions *api.PermissionOverrides, groupIDs []string, unitID *string,
) error {
	if permissions != nil {
		m.SetPermissions(encodePermissions(permissions))
	}
	if groupIDs != nil {
		ids, err := existing(ctx, tx, "groupIds", group.Table, groupIDs...)
		if err != nil {
			return err
		}
		m.ClearGroups()
		m.AddGroupIDs(ids...)
	}
	if unitID == nil {
		return nil
	}
	if *unitID == "" {
		m.ClearOrgUnitID()
		return nil
	}
	m.SetOrgUnitID(*unitID)
	_, err := existing(ctx, tx, "orgUnitId", orgunit.Table, *unitID)
	return err
}

// UpdateUser changes a user, for an admin.
func (s *Service) UpdateUser(ctx context.Context, id string, in api.UpdateUserInput) (*ent.User, error) {
	return administer(ctx, s, func(tx *db.Tx) (*ent.User, error) {
		u, err := access.ForWrite(ctx, "user", tx.User.Get, id)
		if err != nil {
			return nil, err
		}
		name, err := apperr.Name("name", api.Or(in.Name, u.Name))
		if err != nil {
			return nil, err
		}
		email, err := freeEmail(ctx, tx, api.Or(in.Email, u.Email), id)
		if err != nil {
			return nil, err
		}
		admin := api.Or(in.Admin, u.Admin)
		disabled := api.Or(in.Disabled, u.Disabled)
		if !admin || disabled {
			if err := keepAnAdmin(ctx, tx, u); err != nil {
				return nil, err
			}
		}
		if disabled {
			err = revoke(ctx, tx, id)
		} else if email != u.Email {
			err = revoke(ctx, tx, id, token.KindEQ(token.KindPASSWORD))
		}
		if err != nil {
			return nil, err
		}
		update := tx.User.UpdateOne(u).SetName(name).SetEmail(email).SetSearchText(searchText(name, email)).
			SetAdmin(admin).SetDisabled(disabled)
		if err := place(ctx, tx, update.Mutation(), in.Permissions, in.GroupIds, in.OrgUnitID); err != nil {
			return nil, err
		}
		groupsBefore, err := groupsOf(ctx, tx, id)
		if err != nil {
			return nil, err
		}
		tx.Publish(access.Changed(id))
		saved, err := update.Save(ctx)
		if err != nil {
			return nil, err
		}
		if err := logGroupsOf(ctx, tx, id, groupsBefore); err != nil {
			return nil, err
		}
		return saved, alert.RouteOwnerChanged(ctx, tx, u, saved)
	})
}

var errLastAdmin = apperr.Conflict("this is the last admin; make someone else an admin first")

// keepAnAdmin refuses to let u cease to be an admin when no other is enabled.
func keepAnAdmin(ctx context.Context, tx *db.Tx, u *ent.User) error {
	if !u.Admin || u.Disabled {
		return nil
	}
	other, err := tx.User.Query().Where(user.Admin(true), user.Disabled(false), user.IDNEQ(u.ID)).Exist(ctx)
	if err == nil && !other {
		return errLastAdmin
	}
	return err
}

// DeleteUser removes a user who owns nothing, for an admin.
func (s *Service) DeleteUser(ctx context.Context, id string) (string, error) {
	return administer(ctx, s, func(tx *db.Tx) (string, error) {
		u, err := access.ForWrite(ctx, "user", tx.User.Get, id)
		if err != nil {
			return "", err
		}
		if err := keepAnAdmin(ctx, tx, u); err != nil {
			return "", err
		}
		for _, kind := range ownable.Kinds {
			owned, err := tx.Strings(ctx, `SELECT name FROM "`+kind.Table+`" WHERE owner_id = $1 LIMIT 1`, id)
			if err != nil {
				return "", err
			}
			if len(owned) > 0 {
				return "", apperr.Conflict("%s still owns the %s “%s”; transfer what they own first", u.Name, i18n.Word(kind.Noun), owned[0])
			}
		}
		if err := alert.RouteOwnerDeleted(ctx, tx, u); err != nil {
			return "", err
		}
		if _, err := tx.Exec(ctx, "DELETE FROM sign_ins WHERE user_id = $1", id); err != nil {
			return "", err
		}
		if err := dropGrantsTo(ctx, tx, id); err != nil {
			return "", err
		}
		tx.Publish(access.Changed(id))
		return id, tx.User.DeleteOne(u).Exec(ctx)
	})
}

func dropGrantsTo(ctx context.Context, tx *db.Tx, principalID string) error {
	_, err := tx.Grant.Delete().Where(grant.PrincipalID(principalID)).Exec(ctx)
	return err
}

// Rename changes the viewer's own name.
func (s *Service) Rename(ctx context.Context, name string) (*ent.User, error) {
	v, err := access.User(ctx)
	if err != nil {
		return nil, err
	}
	name, err = apperr.Name("name", name)
	if err != nil {
		return nil, err
	}
	return db.Get(ctx, s.DB, func(tx *db.Tx) (*ent.User, error) {
		return tx.User.UpdateOneID(v.ID).SetName(name).SetSearchText(searchText(name, v.Email)).Save(access.System(ctx))
	})
}
