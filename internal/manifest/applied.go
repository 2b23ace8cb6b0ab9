package manifest

import (
	"context"
	"time"

	"github.com/samber/lo"

	"belfry/ent"
	"belfry/ent/appliedthing"
	"belfry/internal/db"
	"belfry/internal/id"
)

// marksOf tells, by their ids, with which others things were applied.
func (a *applier) marksOf(ctx context.Context, resourceIDs []string) (map[string]*ent.AppliedThing, error) {
	marks, err := db.Collect(ctx, a.DB.Conn, func(m *ent.AppliedThing) []any { return []any{&m.ResourceID, &m.Batch} },
		"SELECT resource_id, batch FROM applied_things WHERE "+a.DB.In("resource_id", "$1"), a.DB.List(resourceIDs))
	byID := map[string]*ent.AppliedThing{}
	for i := range marks {
		byID[marks[i].ResourceID] = &marks[i]
	}
	return byID, err
}

// remember notes that the things were applied together. They join the oldest batch that one of them is in.
func (a *applier) remember(ctx context.Context, entries []*entry) error {
	var ids []string
	for _, e := range entries {
		resourceID := a.written[e]
		if t := a.stored(e); t != nil {
			resourceID = t.id
		}
		if !e.kind.ofInstallation {
			ids = append(ids, resourceID)
		}
	}
	if len(ids) == 0 || a.req.CreateOnly {
		return nil
	}
	marks, err := a.marksOf(ctx, ids)
	if err != nil {
		return err
	}
	batch := id.New("bat")
	for _, mark := range marks {
		batch = min(batch, mark.Batch)
	}
	var rows db.Rows
	for _, resourceID := range lo.Uniq(ids) {
		if mark := marks[resourceID]; mark == nil || mark.Batch != batch {
			rows.Add(id.New("apl"), resourceID)
		}
	}
	if len(rows) == 0 {
		return nil
	}
	return a.DB.Tx(ctx, func(tx *db.Tx) error {
		_, err := tx.Exec(ctx, `INSERT INTO applied_things (id, resource_id, batch, created_at) SELECT v.*, $2, $3 FROM `+
			tx.Table("$1", "id text", "resource text")+` v WHERE true
			ON CONFLICT (resource_id) DO UPDATE SET batch = excluded.batch`, rows, batch, time.Now())
		return err
	})
}

// Sweep forgets the things that are gone, and returns their number.
func Sweep(ctx context.Context, d *db.DB) (int, error) {
	query := "SELECT id FROM applied_things m WHERE true"
	for _, table := range []string{"schedules", "agents", "flows", "dashboards", "scripts"} {
		query += " AND NOT EXISTS (SELECT 1 FROM " + table + " WHERE id = m.resource_id)"
	}
	return d.Purge(ctx, appliedthing.Table, query)
}
