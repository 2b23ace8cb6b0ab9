package account

import (
	"cmp"
	"context"
	"strings"

	"entgo.io/ent/dialect/sql"

	"belfry/ent"
	"belfry/ent/group"
	"belfry/ent/predicate"
	"belfry/ent/schedule"
	"belfry/ent/user"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/api/loader"
	"belfry/internal/db"
)

// Viewer returns the signed-in user, or nil.
func (s *Service) Viewer(ctx context.Context) (*ent.User, error) {
	if v := access.From(ctx); v != nil {
		return s.User(ctx, v.ID)
	}
	return nil, nil
}

// User returns one user, or nil. The lookups of a list's rows share a query.
func (s *Service) User(ctx context.Context, id string) (*ent.User, error) {
	return loader.Row(ctx, "account.user", db.Clean(id), func(u *ent.User) string { return u.ID },
		func(ctx context.Context, ids []string) ([]*ent.User, error) {
			return s.DB.Read.User.Query().Where(user.IDIn(ids...)).All(ctx)
		})
}

// Matching is the condition that a user's name or address contains text, in any letter case.
func Matching(text string) predicate.User {
	return user.SearchTextContains(strings.ToLower(strings.TrimSpace(db.Clean(text))))
}

// Users returns a page of users by address, for an admin.
func (s *Service) Users(ctx context.Context, first *int, after *string, filter *api.UserFilter) (*api.UserConnection, error) {
	if _, err := access.Admin(ctx); err != nil {
		return nil, err
	}
	size, err := api.PageSize(first)
	if err != nil {
		return nil, err
	}
	cursor, err := api.ParseCursor(after, 1)
	if err != nil {
		return nil, err
	}
	q := s.DB.Read.User.Query().Where(userConditions(cmp.Or(filter, &api.UserFilter{}))...)
	total, err := q.Clone().Count(ctx)
	if err != nil {
		return nil, err
	}
	if cursor != nil {
		q.Where(user.EmailGT(cursor[0]))
	}
	rows, err := q.Order(user.ByEmail()).Limit(size + 1).All(ctx)
	nodes, info := api.Paginate(rows, size, func(u *ent.User) string { return api.Cursor(u.Email) })
	return &api.UserConnection{Nodes: nodes, PageInfo: info, TotalCount: total}, err
}

func userConditions(f *api.UserFilter) (all []predicate.User) {
	if f.Search != nil {
		all = append(all, Matching(*f.Search))
	}
	if f.Disabled != nil {
		all = append(all, user.Disabled(*f.Disabled))
	}
	if f.GroupID != nil {
		all = append(all, user.HasGroupsWith(group.ID(db.Clean(*f.GroupID))))
	}
	if f.OrgUnitID != nil {
		all = append(all, user.OrgUnitID(db.Clean(*f.OrgUnitID)))
	}
	if f.OwnsSchedules != nil {
		owns := predicate.User(func(s *sql.Selector) {
			schedules := sql.Table(schedule.Table)
			s.Where(sql.Exists(sql.Dialect(s.Dialect()).Select(schedules.C(schedule.FieldID)).From(schedules).
				Where(sql.ColumnsEQ(schedules.C(schedule.FieldOwnerID), s.C(user.FieldID)))))
		})
		if !*f.OwnsSchedules {
			owns = user.Not(owns)
		}
		all = append(all, owns)
	}
	return all
}

// Account returns what only a user and admins may know of that user, and nil for anyone else.
func (s *Service) Account(ctx context.Context, userID string) (*api.Account, error) {
	if !access.Manages(ctx, userID) {
		return nil, nil
	}
	return loader.One(ctx, "account.account", userID, s.accounts)
}

func (s *Service) accounts(ctx context.Context, ids []string) (map[string]*api.Account, error) {
	users, err := s.DB.Read.User.Query().Where(user.IDIn(ids...)).
		WithGroups(func(q *ent.GroupQuery) { q.Order(db.ByName) }).WithOrgUnit().All(ctx)
	if err != nil {
		return nil, err
	}
	viewers, err := access.ViewersOf(ctx, s.DB.Read, users)
	if err != nil {
		return nil, err
	}
	schedules, err := s.counts(ctx, schedule.Table, schedule.FieldOwnerID, ids)
	if err != nil {
		return nil, err
	}
	accounts := make(map[string]*api.Account, len(users))
	for _, u := range users {
		overrides, err := access.Overrides(u.Permissions)
		if err != nil {
			return nil, err
		}
		accounts[u.ID] = &api.Account{
			CreatedAt: u.CreatedAt, LastSignInAt: u.LastSignInAt, HasPassword: u.PasswordHash != "", SingleSignOn: u.OidcSubject != nil,
			Groups: u.Edges.Groups, OrgUnit: u.Edges.OrgUnit,
			Permissions: &viewers[u.ID].Permissions, Overrides: &overrides, ScheduleCount: schedules[u.ID],
		}
	}
	return accounts, nil
}
