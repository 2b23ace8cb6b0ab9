package rule

import (
	"belfry/ent"
	"belfry/ent/agent"
	"belfry/ent/dashboard"
	"belfry/ent/database"
	"belfry/ent/flow"
	"belfry/ent/grant"
	"belfry/ent/knowledgebase"
	"belfry/ent/schedule"
	"belfry/ent/script"
	"belfry/ent/scriptfolder"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/i18n"
)

// EveryoneID is the group that every user belongs to. It has no row.
const EveryoneID = "grp_everyone"

// ErrReadOnly refuses a change that was asked for with a read-only token.
var ErrReadOnly = apperr.Forbidden("this API token is read-only")

// Viewer is the person for whom a request or a run acts.
type Viewer struct {
	ID    string
	Name  string
	Email string
	Admin bool
	// Principals are the ids that a grant can name to reach this viewer: the user's, and those of groups and units.
	Principals []string
	// Permissions are those in force. An admin has all.
	Permissions api.Permissions
	// TokenID is the session or API token of a request, and empty for a run.
	TokenID string
	// TokenName is that of an API token.
	TokenName string
	// Session tells a browser's cookie from an API token.
	Session  bool
	ReadOnly bool
	// RunOnly and Tag are an API token's limits.
	RunOnly bool
	Tag     string
}

// Limited reports whether the viewer came with a token that reaches only schedules and their runs.
func (v *Viewer) Limited() bool { return v.RunOnly || v.Tag != "" }

// AuthorID tells apart who writes something: the user, or their limited API token.
func (v *Viewer) AuthorID() string {
	if v.Limited() {
		return v.TokenID
	}
	return v.ID
}

// permitted lists the entities that have a permission of their own.
var permitted = []struct {
	entity, table, plural string
	level                 func(*api.Permissions) grant.Access
}{
	{ent.TypeSchedule, schedule.Table, i18n.Mark("schedules"), func(p *api.Permissions) grant.Access { return p.Schedules }},
	{ent.TypeAgent, agent.Table, i18n.Mark("agents"), func(p *api.Permissions) grant.Access { return p.Agents }},
	{ent.TypeFlow, flow.Table, i18n.Mark("flows"), func(p *api.Permissions) grant.Access { return p.Flows }},
	{ent.TypeDashboard, dashboard.Table, i18n.Mark("dashboards"), func(p *api.Permissions) grant.Access { return p.Dashboards }},
	{ent.TypeDatabase, database.Table, i18n.Mark("databases"), func(p *api.Permissions) grant.Access { return p.Databases }},
	{ent.TypeKnowledgeBase, knowledgebase.Table, i18n.Mark("knowledge bases"), func(p *api.Permissions) grant.Access { return p.Knowledge }},
	{ent.TypeScript, script.Table, i18n.Mark("scripts"), func(p *api.Permissions) grant.Access { return p.Scripts }},
	{ent.TypeScriptFolder, scriptfolder.Table, i18n.Mark("script folders"), func(p *api.Permissions) grant.Access { return p.Scripts }},
}

// MayCreate refuses a viewer who lacks the permission that new rows of an entity need.
func (v *Viewer) MayCreate(entity string) error {
	if v.Admin {
		return nil
	}
	if entity == ent.TypeSchedule && !v.Permissions.ScheduledTasks {
		return apperr.Forbidden("creating schedules needs the scheduledTasks feature; ask an admin")
	}
	for _, p := range permitted {
		if p.entity == entity && p.level(&v.Permissions) != grant.AccessWRITE {
			return apperr.Forbidden("creating %s needs the write permission; ask an admin", i18n.Word(p.plural))
		}
	}
	return nil
}

// shutOut reports whether the viewer's permission for a table is NONE, which outweighs ownership and grants.
func (v *Viewer) shutOut(table string) bool {
	for _, p := range permitted {
		if p.table == table {
			return !v.Admin && p.level(&v.Permissions) == grant.AccessNONE
		}
	}
	return false
}
