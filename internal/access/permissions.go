package access

import (
	"context"
	"encoding/json"

	"belfry/ent"
	"belfry/ent/grant"
	"belfry/ent/setting"
	"belfry/internal/api"
)

// DefaultsKey is the setting that holds the installation's default permissions.
const DefaultsKey = "default_permissions"

var (
	builtIn        = uniform(grant.AccessREAD)
	allPermissions = uniform(grant.AccessWRITE)
)

func uniform(a grant.Access) api.Permissions {
	return api.Permissions{ScheduledTasks: true, Schedules: a, Agents: a, Flows: a, Dashboards: a, Databases: a, Knowledge: a, Scripts: a}
}

// Defaults returns the permissions of a user for whom nothing else is set.
func Defaults(ctx context.Context, c *ent.Client) (api.Permissions, error) {
	defaults := builtIn
	row, err := c.Setting.Query().Where(setting.Key(DefaultsKey)).Only(System(ctx))
	if err != nil {
		return defaults, ent.MaskNotFound(err)
	}
	err = json.Unmarshal(row.Value, &defaults)
	return defaults, err
}

// Overrides decodes the permissions that are stored on a user or a group.
func Overrides(stored json.RawMessage) (overrides api.PermissionOverrides, err error) {
	if len(stored) > 0 {
		err = json.Unmarshal(stored, &overrides)
	}
	return overrides, err
}

// inForce decides each permission by the user's own value, else by the highest among their groups, else by the default.
func inForce(defaults api.Permissions, u *ent.User) (api.Permissions, error) {
	if u.Admin {
		return allPermissions, nil
	}
	groups := make([]api.PermissionOverrides, len(u.Edges.Groups))
	for i, g := range u.Edges.Groups {
		var err error
		groups[i], err = Overrides(g.Permissions)
		if err != nil {
			return defaults, err
		}
	}
	own, err := Overrides(u.Permissions)
	return Overlay(Overlay(defaults, groups...), own), err
}

// Overlay replaces each permission that one of the overrides sets by the highest that they set.
func Overlay(p api.Permissions, overrides ...api.PermissionOverrides) api.Permissions {
	var top api.PermissionOverrides
	for _, o := range overrides {
		if o.ScheduledTasks != nil && (top.ScheduledTasks == nil || *o.ScheduledTasks) {
			top.ScheduledTasks = o.ScheduledTasks
		}
		top.Schedules = higher(top.Schedules, o.Schedules)
		top.Agents = higher(top.Agents, o.Agents)
		top.Flows = higher(top.Flows, o.Flows)
		top.Dashboards = higher(top.Dashboards, o.Dashboards)
		top.Databases = higher(top.Databases, o.Databases)
		top.Knowledge = higher(top.Knowledge, o.Knowledge)
		top.Scripts = higher(top.Scripts, o.Scripts)
	}
	return api.Permissions{
		ScheduledTasks: api.Or(top.ScheduledTasks, p.ScheduledTasks),
		Schedules:      api.Or(top.Schedules, p.Schedules),
		Agents:         api.Or(top.Agents, p.Agents),
		Flows:          api.Or(top.Flows, p.Flows),
		Dashboards:     api.Or(top.Dashboards, p.Dashboards),
		Databases:      api.Or(top.Databases, p.Databases),
		Knowledge:      api.Or(top.Knowledge, p.Knowledge),
		Scripts:        api.Or(top.Scripts, p.Scripts),
	}
}

func higher(a, b *grant.Access) *grant.Access {
	if a == nil || b != nil && (*a == grant.AccessNONE || *b == grant.AccessWRITE) {
		return b
	}
	return a
}
