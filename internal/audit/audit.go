// Package audit keeps the log of who changed what, and when.
package audit

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"belfry/ent"
	"belfry/ent/auditentry"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/db"
	"belfry/internal/i18n"
)

// The ways in which an actor comes in.
const (
	ViaSession = "session"
	ViaToken   = "token"
	ViaCommand = "command"
	ViaLink    = "link"
	// ViaProvider is the single sign-on provider.
	ViaProvider = "provider"
)

// Actor is who made a change. The command line has no id and no address.
type Actor struct{ ID, Email, Via string }

// ActorOf is the viewer of a request as an actor.
func ActorOf(v *access.Viewer) Actor {
	if v.Session {
		return Actor{ID: v.ID, Email: v.Email, Via: ViaSession}
	}
	return Actor{ID: v.ID, Email: v.Email, Via: ViaToken}
}

// Entry is one change. Details must hold no secret.
type Entry struct {
	Action, ResourceID, ResourceName string
	Details                          json.RawMessage
}

// Record adds entries to the log. GraphQL mutations are recorded by Mutations and need no call.
func Record(ctx context.Context, tx *db.Tx, actor Actor, entries ...Entry) error {
	_, err := store(ctx, tx, actor, entries)
	return err
}

func store(ctx context.Context, tx *db.Tx, actor Actor, entries []Entry) (ids []string, err error) {
	for batch := range slices.Chunk(entries, 500) {
		said := make([]i18n.Text, len(batch))
		for i, e := range batch {
			said[i], err = namedSentence(ctx, tx.Conn, e)
			if err != nil {
				return nil, err
			}
		}
		rows, err := tx.AuditEntry.MapCreateBulk(batch, func(c *ent.AuditEntryCreate, i int) {
			e := batch[i]
			c.SetActorID(actor.ID).SetActorEmail(actor.Email).SetVia(actor.Via).
				SetAction(e.Action).SetResourceID(db.Clean(e.ResourceID)).SetResourceName(e.ResourceName).
				SetSentence(said[i]).SetSearchText(strings.ToLower(said[i].InAll()))
			if e.Details != nil {
				c.SetDetails(e.Details)
			}
		}).Save(access.System(ctx))
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			ids = append(ids, row.ID)
		}
	}
	return ids, nil
}

// Log reads the audit log, for admins.
type Log struct{ DB *db.DB }

// List returns a page of entries, newest first.
func (l *Log) List(ctx context.Context, first *int, after *string, filter *api.AuditFilter) (*api.AuditEntryConnection, error) {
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
	q := l.matching(cmp.Or(filter, &api.AuditFilter{}))
	if cursor != nil {
		q.Where(auditentry.IDLT(cursor[0]))
	}
	rows, err := q.Order(ent.Desc(auditentry.FieldID)).Limit(size + 1).All(ctx)
	nodes, info := api.Paginate(rows, size, func(e *ent.AuditEntry) string { return api.Cursor(e.ID) })
	return &api.AuditEntryConnection{Nodes: nodes, PageInfo: info}, err
}

func (l *Log) matching(f *api.AuditFilter) *ent.AuditEntryQuery {
	q := l.DB.Read.AuditEntry.Query()
	if f.ActorID != nil {
		q.Where(auditentry.ActorID(db.Clean(*f.ActorID)))
	}
	if f.Action != nil {
		q.Where(auditentry.Action(db.Clean(*f.Action)))
	}
	if f.ResourceID != nil {
		q.Where(auditentry.ResourceID(db.Clean(*f.ResourceID)))
	}
	if text := db.Clean(strings.TrimSpace(api.Or(f.Search, ""))); text != "" {
		// SQLite folds the case of ASCII letters only, so a name is also tried as it was typed.
		q.Where(auditentry.Or(
			auditentry.SearchTextContains(strings.ToLower(text)),
			auditentry.ActionContainsFold(text),
			auditentry.ActorEmailContainsFold(text),
			auditentry.ResourceNameContainsFold(text),
			auditentry.ResourceNameContains(text),
			auditentry.ResourceID(text),
		))
	}
	if f.From != nil {
		q.Where(auditentry.CreatedAtGTE(*f.From))
	}
	if f.To != nil {
		q.Where(auditentry.CreatedAtLT(*f.To))
	}
	return q
}

// Purge deletes the entries that are older than keep, and returns their number.
func (l *Log) Purge(ctx context.Context, keep time.Duration) (int, error) {
	return l.DB.Purge(ctx, auditentry.Table, "SELECT id FROM audit_entries WHERE created_at < $1", time.Now().Add(-keep))
}
