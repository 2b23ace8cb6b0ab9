package sharing

import (
	"context"
	"slices"
	"strings"

	"belfry/ent"
	"belfry/ent/group"
	"belfry/ent/rule"
	"belfry/ent/user"
	"belfry/internal/account"
	"belfry/internal/api"
	"belfry/internal/api/loader"
	"belfry/internal/db"
)

// maxFound is the most principals of one kind that a search returns.
const maxFound = 20

var everyone = &api.Principal{ID: rule.EveryoneID, Kind: api.PrincipalKindGroup, Name: "Everyone"}

// Principals finds enabled users, groups and units by a part of their name. No kinds means all.
func (s *Service) Principals(ctx context.Context, search string, kinds []api.PrincipalKind) ([]*api.Principal, error) {
	wanted := func(kind api.PrincipalKind) bool { return len(kinds) == 0 || slices.Contains(kinds, kind) }
	var found []*api.Principal
	// Groups and units are few, and SQLite could not fold the case of all their letters.
	keep := func(all []*api.Principal) {
		text := strings.ToLower(strings.TrimSpace(search))
		all = slices.DeleteFunc(all, func(p *api.Principal) bool { return !strings.Contains(strings.ToLower(p.Name), text) })
		found = append(found, all[:min(len(all), maxFound)]...)
	}
	c := s.DB.Read
	if wanted(api.PrincipalKindGroup) {
		groups, err := groupPrincipals(ctx, c.Group.Query().Order(db.ByName))
		if err != nil {
			return nil, err
		}
		keep(groups)
	}
	if wanted(api.PrincipalKindOrgUnit) {
		units, err := unitPrincipals(ctx, c)
		if err != nil {
			return nil, err
		}
		keep(units)
	}
	if !wanted(api.PrincipalKindUser) {
		return found, nil
	}
	users, err := userPrincipals(ctx, c.User.Query().Where(user.Disabled(false), account.Matching(search)).Order(user.BySearchText()).Limit(maxFound))
	return append(found, users...), err
}

// Principal returns whom a grant names.
func (s *Service) Principal(ctx context.Context, id string) (*api.Principal, error) {
	return loader.One(ctx, "sharing.principal", id, func(ctx context.Context, ids []string) (map[string]*api.Principal, error) {
		return principalsByID(ctx, s.DB.Read, ids)
	})
}

// principalsByID holds those of the ids that exist, and may hold more.
func principalsByID(ctx context.Context, c *ent.Client, ids []string) (map[string]*api.Principal, error) {
	users, err := userPrincipals(ctx, c.User.Query().Where(user.IDIn(ids...)))
	if err != nil {
		return nil, err
	}
	groups, err := groupPrincipals(ctx, c.Group.Query().Where(group.IDIn(ids...)))
	if err != nil {
		return nil, err
	}
	units, err := unitPrincipals(ctx, c)
	byID := map[string]*api.Principal{}
	for _, p := range slices.Concat(users, groups, units) {
		byID[p.ID] = p
	}
	return byID, err
}

func userPrincipals(ctx context.Context, q *ent.UserQuery) (principals []*api.Principal, err error) {
	users, err := q.All(ctx)
	for _, u := range users {
		principals = append(principals, &api.Principal{ID: u.ID, Kind: api.PrincipalKindUser, Name: u.Name, Detail: u.Email})
	}
	return principals, err
}

// groupPrincipals always begins with the group of everyone.
func groupPrincipals(ctx context.Context, q *ent.GroupQuery) ([]*api.Principal, error) {
	groups, err := q.All(ctx)
	principals := []*api.Principal{everyone}
	for _, g := range groups {
		principals = append(principals, &api.Principal{ID: g.ID, Kind: api.PrincipalKindGroup, Name: g.Name, Detail: g.Description})
	}
	return principals, err
}

func unitPrincipals(ctx context.Context, c *ent.Client) (principals []*api.Principal, err error) {
	units, err := c.OrgUnit.Query().Order(db.ByName).All(ctx)
	names := make(map[string]string, len(units))
	for _, unit := range units {
		names[unit.ID] = unit.Name
	}
	for _, unit := range units {
		principals = append(principals, &api.Principal{ID: unit.ID, Kind: api.PrincipalKindOrgUnit, Name: unit.Name, Detail: names[api.Or(unit.ParentID, "")]})
	}
	return principals, err
}
