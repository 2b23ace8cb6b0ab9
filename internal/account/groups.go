package account

import (
	"context"
	"strings"

	"belfry/ent"
	"belfry/ent/group"
	"belfry/ent/user"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/api/loader"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/i18n"
)

const maxDescription = 2000

// Groups returns all groups by name.
func (s *Service) Groups(ctx context.Context) ([]*ent.Group, error) {
	return s.DB.Read.Group.Query().Order(db.ByName).All(ctx)
}

// Group returns one group, or nil.
func (s *Service) Group(ctx context.Context, id string) (*ent.Group, error) {
	return db.OrNil(s.DB.Read.Group.Get(ctx, db.Clean(id)))
}

// GroupSize counts a group's members.
func (s *Service) GroupSize(ctx context.Context, id string) (int, error) {
	return loader.One(ctx, "account.groupSize", id, func(ctx context.Context, ids []string) (map[string]int, error) {
		return s.counts(ctx, group.UsersTable, "group_id", ids)
	})
}

// GroupPermissions returns what a group sets, and nil for anyone but an admin.
func GroupPermissions(ctx context.Context, g *ent.Group) (*api.PermissionOverrides, error) {
	if !access.From(ctx).Admin {
		return nil, nil
	}
	overrides, err := access.Overrides(g.Permissions)
	return &overrides, err
}

// GroupMapping returns a group's name at the identity provider, and nil for anyone but an admin.
func GroupMapping(ctx context.Context, g *ent.Group) *string {
	if !access.From(ctx).Admin {
		return nil
	}
	return &g.OidcName
}

// CreateGroup adds a group, for an admin.
func (s *Service) CreateGroup(ctx context.Context, in api.CreateGroupInput) (*ent.Group, error) {
	return administer(ctx, s, func(tx *db.Tx) (*ent.Group, error) {
		create := tx.Group.Create()
		fields := api.UpdateGroupInput{Name: &in.Name, Description: in.Description, OidcName: in.OidcName, Permissions: in.Permissions}
		if err := setGroup(ctx, tx, create.Mutation(), "", fields); err != nil {
			return nil, err
		}
		members, err := existing(ctx, tx, "userIds", user.Table, in.UserIds...)
		if err != nil {
			return nil, err
		}
		saved, err := create.AddUserIDs(members...).Save(ctx)
		if err != nil {
			return nil, err
		}
		return saved, logMembersOf(ctx, tx, saved.ID, nil)
	})
}

// UpdateGroup changes a group, for an admin. A user who is both added and removed stays.
func (s *Service) UpdateGroup(ctx context.Context, id string, in api.UpdateGroupInput) (*ent.Group, error) {
	return administer(ctx, s, func(tx *db.Tx) (*ent.Group, error) {
		g, err := access.ForWrite(ctx, "group", tx.Group.Get, id)
		if err != nil {
			return nil, err
		}
		update := tx.Group.UpdateOne(g)
		if err := setGroup(ctx, tx, update.Mutation(), id, in); err != nil {
			return nil, err
		}
		joining, err := existing(ctx, tx, "addUserIds", user.Table, in.AddUserIds...)
		if err != nil {
			return nil, err
		}
		leaving, err := existing(ctx, tx, "removeUserIds", user.Table, in.RemoveUserIds...)
		if err != nil {
			return nil, err
		}
		before, err := membersOf(ctx, tx, id)
		if err != nil {
			return nil, err
		}
		saved, err := update.RemoveUserIDs(leaving...).AddUserIDs(joining...).Save(ctx)
		if err != nil {
			return nil, err
		}
		return saved, logMembersOf(ctx, tx, id, before)
	})
}

func setGroup(ctx context.Context, tx *db.Tx, m *ent.GroupMutation, self string, in api.UpdateGroupInput) error {
	if in.Name != nil {
		name, err := apperr.Name("name", *in.Name)
		if err != nil {
			return err
		}
		taken, err := tx.Group.Query().Where(group.Or(group.Name(name), group.NameEqualFold(name)), group.IDNEQ(self)).Exist(ctx)
		if err != nil {
			return err
		}
		if taken {
			return &apperr.Error{Code: apperr.CodeConflict, Field: "name", Message: i18n.Say("a group with this name exists already")}
		}
		m.SetName(name)
	}
	if in.Description != nil {
		if err := apperr.Text("description", *in.Description, maxDescription); err != nil {
			return err
		}
		m.SetDescription(*in.Description)
	}
	if in.OidcName != nil {
		if err := apperr.Text("oidcName", *in.OidcName, maxDescription); err != nil {
			return err
		}
		m.SetOidcName(strings.TrimSpace(*in.OidcName))
	}
	if in.Permissions != nil {
		m.SetPermissions(encodePermissions(in.Permissions))
	}
	tx.Publish(access.Changed(""))
	return nil
}

// DeleteGroup removes a group and the grants to it, for an admin.
func (s *Service) DeleteGroup(ctx context.Context, id string) (string, error) {
	return administer(ctx, s, func(tx *db.Tx) (string, error) {
		g, err := access.ForWrite(ctx, "group", tx.Group.Get, id)
		if err != nil {
			return "", err
		}
		if err := dropGrantsTo(ctx, tx, id); err != nil {
			return "", err
		}
		tx.Publish(access.Changed(""))
		return id, tx.Group.DeleteOne(g).Exec(ctx)
	})
}
