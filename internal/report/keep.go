package report

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"

	"belfry/internal/db"
	"belfry/internal/id"
	"belfry/internal/table"
	"belfry/internal/target"
)

// cutMark ends the name of stored rows that are not all that their query gives.
const cutMark = ".cut"

// Keep stores a query's packed rows with the run. They replace earlier rows with the same key.
// A report orders its tables by place, and then by the time at which they were stored.
func Keep(a *target.Attempt, place int, key, title string, packed []byte, cut bool) {
	keep(a, fmt.Sprintf("%03d-%.8x", place, sha256.Sum256([]byte(key)))+lo.Ternary(cut, cutMark, ""), title, packed)
}

// printedName names the attachment with the Markdown that a PDF shows in place of the result.
// The text is packed as a table with one column, whose name it is.
const printedName = "printed"

// KeepPrinted stores a longer form of the run's result for its PDF.
func KeepPrinted(a *target.Attempt, markdown string) {
	keep(a, printedName, "", table.NewPacker([]string{markdown}).Bytes())
}

func keep(a *target.Attempt, name, title string, packed []byte) {
	a.Later(func(_ context.Context, tx *db.Tx) error {
		keptTables.Add(tx, keptTable{runID: a.Run.ID, name: name, title: db.Clean(title), packed: packed, at: time.Now()})
		return nil
	})
}

// keptTable is the rows of one query, on their way to the database.
type keptTable struct {
	runID, name, title string
	packed             []byte
	at                 time.Time
}

var keptTables = &db.Batch[keptTable]{Store: storeTables}

func storeTables(ctx context.Context, tx *db.Tx, tables []keptTable) error {
	const upsert = `INSERT INTO attachments (id, created_at, run_id, name, title, size, content, kind, media_type)
		VALUES ($1, $2, $3, $4, $5, $6, $7, 'ROWS', 'application/gzip')
		ON CONFLICT (run_id, name) DO UPDATE SET size = excluded.size, content = excluded.content`
	for _, t := range tables {
		if _, err := tx.Exec(ctx, upsert, id.New("att"), t.at, t.runID, t.name, t.title, len(t.packed), t.packed); err != nil {
			return err
		}
	}
	return nil
}

// WantsRows reports whether a notification of the run's schedule attaches its rows.
func WantsRows(ctx context.Context, a *target.Attempt) (bool, error) {
	attached, err := a.DB.Strings(ctx, "SELECT COALESCE(CAST(attach AS text), '') FROM notifications WHERE schedule_id = $1", a.Schedule.ID)
	return slices.ContainsFunc(attached, func(formats string) bool {
		return strings.Contains(formats, "CSV") || strings.Contains(formats, "XLSX")
	}), err
}
