package audit

import (
	"context"
	"fmt"

	"github.com/samber/lo"

	"belfry/internal/api/loader"
	"belfry/internal/apperr"
	"belfry/internal/db"
)

// The actions of a user or a group whose memberships were changed from elsewhere. They count as edits.
const (
	GroupsChanged  = "updateUserGroups"
	MembersChanged = "updateGroupMembers"
)

// revisions returns the revision of each thing. A revision is the id of the log's last edit of the thing,
// so no table needs a column for it. A thing's grants have a separate revision.
func revisions(ctx context.Context, c db.Conn, ids []string, ofGrants bool) (map[string]string, error) {
	edits := "(action LIKE 'update%' OR action = 'setBudgets')"
	if ofGrants {
		edits = "action = 'setGrants'"
	}
	type lastEdit struct{ resourceID, entryID string }
	rows, err := db.Collect(ctx, c, func(e *lastEdit) []any { return []any{&e.resourceID, &e.entryID} },
		"SELECT resource_id, MAX(id) FROM audit_entries WHERE "+c.In("resource_id", "$1")+" AND "+edits+" GROUP BY resource_id",
		c.List(ids))
	return lo.Associate(rows, func(e lastEdit) (string, string) { return e.resourceID, e.entryID }), err
}

// Revision returns the revision of a thing, or of its grants. It is empty before the first edit.
// It checks no rights, so the viewer must already have read the thing.
func (l *Log) Revision(ctx context.Context, id string, ofGrants bool) (string, error) {
	return loader.One(ctx, fmt.Sprint("revisions ", ofGrants), id, func(ctx context.Context, ids []string) (map[string]string, error) {
		return revisions(ctx, l.DB.Conn, ids, ofGrants)
	})
}

func expectedRevision(args map[string]any) *string {
	if input, ok := args["input"].(map[string]any); ok {
		args = input
	}
	if revision, ok := args["expectedRevision"].(string); ok {
		return &revision
	}
	return nil
}

// ErrStale refuses an edit that was made from an earlier revision.
var ErrStale = apperr.Conflict("someone saved this after you opened it")

// checkRevision returns ErrStale if the thing was edited after the revision that the caller saw.
func (j *journal) checkRevision(ctx context.Context, tx *db.Tx) error {
	if j.expected == nil {
		return nil
	}
	id := db.Clean(j.entry.ResourceID)
	if err := tx.LockName(ctx, "revision of "+id); err != nil {
		return err
	}
	present, err := revisions(ctx, tx.Conn, []string{id}, j.entry.Action == "setGrants")
	if err != nil {
		return err
	}
	// An empty revision is accepted, because the entry that the caller saw may have been purged since.
	if present[id] != "" && present[id] != *j.expected {
		return ErrStale
	}
	return nil
}
