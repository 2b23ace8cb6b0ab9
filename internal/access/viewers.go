package access

import (
	"context"

	"entgo.io/ent/dialect/sql"

	"belfry/ent"
	"belfry/ent/group"
	"belfry/ent/rule"
	"belfry/ent/user"
)

// Viewers returns, by id, the viewers of those users who exist and are not disabled. It makes at most four queries.
func Viewers(ctx context.Context, c *ent.Client, ids ...string) (map[string]*Viewer, error) {
	users, err := c.User.Query().Where(user.IDIn(ids...), user.Disabled(false)).
		WithGroups(func(q *ent.GroupQuery) { q.Select(group.FieldPermissions) }).All(System(ctx))
	if err != nil {
		return nil, err
	}
	return ViewersOf(ctx, c, users)
}

// ViewersOf is Viewers for users who were loaded with their groups, disabled or not.
func ViewersOf(ctx context.Context, c *ent.Client, users []*ent.User) (map[string]*Viewer, error) {
	var units []any
	var ordinary bool
	for _, u := range users {
		ordinary = ordinary || !u.Admin
		if u.OrgUnitID != "" {
			units = append(units, u.OrgUnitID)
		}
	}
	parents, err := unitParents(ctx, c, units)
	if err != nil {
		return nil, err
	}
	defaults := builtIn
	if ordinary {
		defaults, err = Defaults(ctx, c)
		if err != nil {
			return nil, err
		}
	}
	viewers := make(map[string]*Viewer, len(users))
	for _, u := range users {
		v := &Viewer{ID: u.ID, Name: u.Name, Email: u.Email, Admin: u.Admin, Principals: []string{u.ID, rule.EveryoneID}}
		for _, g := range u.Edges.Groups {
			v.Principals = append(v.Principals, g.ID)
		}
		for unit := u.OrgUnitID; unit != ""; unit = parents[unit] {
			v.Principals = append(v.Principals, unit)
		}
		v.Permissions, err = inForce(defaults, u)
		if err != nil {
			return nil, err
		}
		viewers[u.ID] = v
	}
	return viewers, nil
}

// unitParents maps the given units, and all above them, to their parents.
func unitParents(ctx context.Context, c *ent.Client, units []any) (map[string]string, error) {
	if len(units) == 0 {
		return nil, nil
	}
	rows, err := c.OrgUnit.Query().Where(func(s *sql.Selector) {
		s.Where(sql.P(func(b *sql.Builder) {
			b.WriteString("id IN (WITH RECURSIVE above(id, parent_id) AS (SELECT id, parent_id FROM org_units WHERE id IN (").Args(units...).
				WriteString(") UNION SELECT u.id, u.parent_id FROM org_units u JOIN above ON u.id = above.parent_id) SELECT id FROM above)")
		}))
	}).All(System(ctx))
	parents := make(map[string]string, len(rows))
	for _, unit := range rows {
		if unit.ParentID != nil {
			parents[unit.ID] = *unit.ParentID
		}
	}
	return parents, err
}
