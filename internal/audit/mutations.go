package audit

import (
	"cmp"
	"context"
	"log/slog"
	"reflect"
	"slices"
	"sync"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/ast"

	"belfry/ent"
	"belfry/ent/auditentry"
	"belfry/ent/rule"
	"belfry/internal/access"
	"belfry/internal/access/ownable"
	"belfry/internal/api"
	"belfry/internal/db"
)

// unlogged lists the mutations that are frequent and change no set-up. An event is recorded by the runs
// that it starts, and reading the inbox or trying a watch concerns nobody else.
var unlogged = []string{"publishEvent", "markAlertsRead", "tryWatch", "tryFlow", "tryDashboard"}

// Mutations is the gqlgen extension through which every mutation passes. It refuses them to
// read-only tokens, and records those that succeed.
type Mutations struct {
	DB     *db.DB
	schema *ast.Schema
}

// ExtensionName implements graphql.HandlerExtension.
func (*Mutations) ExtensionName() string { return "Audit" }

// Validate implements graphql.HandlerExtension.
func (m *Mutations) Validate(es graphql.ExecutableSchema) error {
	m.schema = es.Schema()
	return nil
}

// InterceptField implements graphql.FieldInterceptor.
func (m *Mutations) InterceptField(ctx context.Context, next graphql.Resolver) (any, error) {
	fc := graphql.GetFieldContext(ctx)
	if fc.Object != "Mutation" {
		return next(ctx)
	}
	v, err := access.User(ctx)
	if err != nil {
		return nil, err
	}
	if v.ReadOnly {
		return nil, rule.ErrReadOnly
	}
	if slices.Contains(unlogged, fc.Field.Name) {
		return next(ctx)
	}

	args := fc.Field.ArgumentMap(graphql.GetOperationContext(ctx).Variables)
	entry := Entry{Action: fc.Field.Name, ResourceID: subject(args), Details: details(m.schema, fc.Field.Definition.Arguments, args)}
	if entry.Action == "setBudgets" {
		entry.ResourceID = api.BudgetsID
	}
	// The name is read first, since the mutation may delete it.
	entry.ResourceName, err = m.nameOf(ctx, entry.ResourceID)
	if err != nil {
		return nil, err
	}
	j := &journal{actor: ActorOf(v), entry: entry, expected: expectedRevision(args)}
	lasting := context.WithoutCancel(ctx)
	result, err := next(db.WithRider(ctx, func(tx *db.Tx, result any) error { return j.writeWith(lasting, tx, result) }))
	var final []Entry
	if err == nil {
		final = entriesFor(entry, result)
	}
	if logErr := j.correct(lasting, m.DB, final); logErr != nil {
		// The change has committed, so the caller must not be told that it failed.
		slog.ErrorContext(ctx, "could not complete the audit log",
			"action", entry.Action, "actor", v.ID, "resource", entry.ResourceID, "error", logErr)
	}
	return result, err
}

// journal holds the entries of one mutation. They are written in its first transaction, so that a crash cannot
// leave a change without an entry. If the mutation then fails or returns something else, they are corrected.
type journal struct {
	actor Actor
	entry Entry
	// expected is the revision that the caller last saw, or nil if it gave none.
	expected *string

	mu      sync.Mutex
	written []Entry
	ids     []string
}

// writeWith adds the entries to a transaction of the mutation, unless an earlier one has committed them.
func (j *journal) writeWith(ctx context.Context, tx *db.Tx, result any) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.ids != nil {
		return nil
	}
	if err := j.checkRevision(ctx, tx); err != nil {
		return err
	}
	entries := entriesFor(j.entry, result)
	ids, err := store(ctx, tx, j.actor, entries)
	if err != nil {
		return err
	}
	tx.AfterCommit(func() {
		j.mu.Lock()
		defer j.mu.Unlock()
		j.written = entries
		j.ids = append(j.ids, ids...)
	})
	return nil
}

// correct replaces the entries that were written with the final ones, if they differ.
func (j *journal) correct(ctx context.Context, d *db.DB, final []Entry) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if reflect.DeepEqual(j.written, final) {
		return nil
	}
	return d.Tx(ctx, func(tx *db.Tx) error {
		if _, err := tx.AuditEntry.Delete().Where(db.IDIn(j.ids)).Exec(access.System(ctx)); err != nil {
			return err
		}
		return Record(ctx, tx, j.actor, final...)
	})
}

// subject is the id of the thing that a mutation's arguments point at, or empty.
func subject(args map[string]any) string {
	for _, name := range []string{"id", "resourceId", "scheduleId", "userId", "fromUserId"} {
		if id, ok := args[name].(string); ok {
			return id
		}
	}
	return ""
}

// nameOf finds the name of a thing, or else the one that it last had in the log.
func (m *Mutations) nameOf(ctx context.Context, id string) (string, error) {
	if id == "" {
		return "", nil
	}
	if name, err := ownable.Name(ctx, m.DB.Conn, id); err != nil || name != "" {
		return name, err
	}
	last, err := m.DB.Read.AuditEntry.Query().Where(auditentry.ResourceID(db.Clean(id))).
		Order(ent.Desc(auditentry.FieldID)).First(access.System(ctx))
	if err != nil {
		return "", ent.MaskNotFound(err)
	}
	return last.ResourceName, nil
}

// entriesFor completes an entry from what the mutation returned. A list of named things, as
// createSchedules and copySchedule return, gives one entry for each.
func entriesFor(entry Entry, result any) []Entry {
	value := reflect.ValueOf(result)
	if value.Kind() != reflect.Slice {
		if id, name := identify(value); id != "" && (entry.ResourceID == "" || entry.ResourceID == id) {
			entry.ResourceID = id
			entry.ResourceName = cmp.Or(name, entry.ResourceName)
		}
		return []Entry{entry}
	}
	var entries []Entry
	for i := range value.Len() {
		if id, name := identify(value.Index(i)); name != "" {
			entries = append(entries, Entry{Action: entry.Action, ResourceID: id, ResourceName: name})
		}
	}
	if entry.ResourceID != "" || len(entries) == 0 {
		entries = append(entries, entry)
	}
	return entries
}

// identify reads the ID and Name of a struct or, for a wrapper such as DeviceEnrollment, of its first field.
func identify(value reflect.Value) (id, name string) {
	value = reflect.Indirect(value)
	if value.Kind() != reflect.Struct || value.NumField() == 0 {
		return "", ""
	}
	text := func(field string) string {
		if f := value.FieldByName(field); f.Kind() == reflect.String {
			return f.String()
		}
		return ""
	}
	if text("ID") == "" {
		return identify(value.Field(0))
	}
	return text("ID"), text("Name")
}
