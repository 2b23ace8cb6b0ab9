// Package ownable lists the kinds of thing that have an owner and can be shared, so that
// grants, transfers and the audit log can treat them alike.
package ownable

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"regexp"
	"strings"

	entsql "entgo.io/ent/dialect/sql"

	"belfry/ent"
	"belfry/ent/grant"
	"belfry/internal/access"
	"belfry/internal/db"
	"belfry/internal/i18n"
	"belfry/internal/id"
)

// Kind is one entity with the columns owner_id and name.
type Kind struct {
	Prefix, Table, Noun string
	// exists asks through ent, so that the context's rules apply.
	exists func(c *ent.Client, is where) exister
}

type (
	where   = func(*entsql.Selector)
	exister interface {
		Exist(context.Context) (bool, error)
	}
)

// Kinds holds every kind that can be shared.
var Kinds = []Kind{
	{"sch", "schedules", i18n.Mark("schedule"), func(c *ent.Client, is where) exister { return c.Schedule.Query().Where(is) }},
	{"mdl", "models", i18n.Mark("model"), func(c *ent.Client, is where) exister { return c.Model.Query().Where(is) }},
	{"agt", "agents", i18n.Mark("agent"), func(c *ent.Client, is where) exister { return c.Agent.Query().Where(is) }},
	{"flw", "flows", i18n.Mark("flow"), func(c *ent.Client, is where) exister { return c.Flow.Query().Where(is) }},
	{"dsh", "dashboards", i18n.Mark("dashboard"), func(c *ent.Client, is where) exister { return c.Dashboard.Query().Where(is) }},
	{"dbs", "databases", i18n.Mark("database"), func(c *ent.Client, is where) exister { return c.Database.Query().Where(is) }},
	{"knb", "knowledge_bases", i18n.Mark("knowledge base"), func(c *ent.Client, is where) exister { return c.KnowledgeBase.Query().Where(is) }},
	{"mcp", "mcp_servers", i18n.Mark("MCP server"), func(c *ent.Client, is where) exister { return c.MCPServer.Query().Where(is) }},
	{"scr", "scripts", i18n.Mark("script"), func(c *ent.Client, is where) exister { return c.Script.Query().Where(is) }},
	{"sfo", "script_folders", i18n.Mark("script folder"), func(c *ent.Client, is where) exister { return c.ScriptFolder.Query().Where(is) }},
	{"var", "variables", i18n.Mark("variable"), func(c *ent.Client, is where) exister { return c.Variable.Query().Where(is) }},
	{"pol", "pools", i18n.Mark("pool"), func(c *ent.Client, is where) exister { return c.Pool.Query().Where(is) }},
	{"rau", "run_as_users", i18n.Mark("run-as user"), func(c *ent.Client, is where) exister { return c.RunAsUser.Query().Where(is) }},
	{"scu", "scheduler_users", i18n.Mark("scheduler user"), func(c *ent.Client, is where) exister { return c.SchedulerUser.Query().Where(is) }},
}

// NounOf names the kind of thing that has an id. It is empty for a kind that cannot be shared.
func NounOf(resourceID string) string {
	for _, kind := range Kinds {
		if kind.Prefix == id.Prefix(resourceID) {
			return kind.Noun
		}
	}
	return ""
}

// Resource is one thing of any kind.
type Resource struct {
	Kind
	ID, OwnerID, Name string
}

// Find looks a thing up, whoever asks. It returns nil when there is none, or its kind cannot be shared.
func Find(ctx context.Context, c db.Conn, resourceID string) (*Resource, error) {
	for _, kind := range Kinds {
		if kind.Prefix != id.Prefix(resourceID) {
			continue
		}
		r := &Resource{Kind: kind, ID: resourceID}
		err := c.QueryRow(ctx, `SELECT owner_id, name FROM "`+kind.Table+`" WHERE id = $1`, db.Clean(resourceID)).Scan(&r.OwnerID, &r.Name)
		if errors.Is(err, sql.ErrNoRows) {
			break
		}
		return r, err
	}
	return nil, nil
}

// Readable reports whether the context's viewer may read the thing.
func (r *Resource) Readable(ctx context.Context, c *ent.Client) (bool, error) {
	return r.exists(c, entsql.FieldEQ("id", r.ID)).Exist(ctx)
}

// Readable reports whether the thing with an id exists, and the context's viewer may read it.
func Readable(ctx context.Context, c *ent.Client, resourceID string) (bool, error) {
	for _, kind := range Kinds {
		if kind.Prefix == id.Prefix(resourceID) {
			return kind.exists(c, entsql.FieldEQ("id", resourceID)).Exist(ctx)
		}
	}
	return false, nil
}

// Editable reports whether the context's viewer may change the thing with an id.
func Editable(ctx context.Context, c *ent.Client, resourceID string) (bool, error) {
	return Readable(access.Writable(ctx), c, resourceID)
}

// Access is what the context's viewer may do with the thing.
func (r *Resource) Access(ctx context.Context, c *ent.Client) (grant.Access, error) {
	if writable, err := r.Readable(access.Writable(ctx), c); err != nil || writable {
		return grant.AccessWRITE, err
	}
	if readable, err := r.Readable(ctx, c); err != nil || readable {
		return grant.AccessREAD, err
	}
	return grant.AccessNONE, nil
}

// AnyID matches the id of anything.
var AnyID = regexp.MustCompile(`\b[a-z]{3}_[0-9a-z]{26}\b`)

// named holds the tables, by prefix, of what has a name and cannot be shared.
var named = map[string]string{
	"usr": "users", "grp": "groups", "org": "org_units", "chn": "channels", "prv": "providers",
	"dev": "devices", "doc": "documents", "art": "alert_routes", "mnt": "maintenance_windows",
}

// Name returns the name of a thing of any kind, whoever asks; it is empty when there is none.
func Name(ctx context.Context, c db.Conn, anyID string) (string, error) {
	table := named[id.Prefix(anyID)]
	for _, kind := range Kinds {
		if kind.Prefix == id.Prefix(anyID) {
			table = kind.Table
		}
	}
	if table == "" {
		return "", nil
	}
	names, err := c.Strings(ctx, `SELECT name FROM "`+table+`" WHERE id = $1`, db.Clean(anyID))
	return strings.Join(names, ""), err
}

// WithNames puts their names in place of the ids in a text.
func WithNames(ctx context.Context, c db.Conn, text string) (string, error) {
	names := map[string]string{}
	for _, found := range AnyID.FindAllString(text, -1) {
		name, err := Name(ctx, c, found)
		if err != nil {
			return "", err
		}
		names[found] = name
	}
	return AnyID.ReplaceAllStringFunc(text, func(found string) string { return cmp.Or(names[found], found) }), nil
}
