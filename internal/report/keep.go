package report

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	entattachment "belfry/ent/attachment"
	"belfry/internal/db"
	"belfry/internal/document"
	"belfry/internal/id"
	"belfry/internal/plainjson"
	"belfry/internal/table"
	"belfry/internal/target"
)

// cutMark ends the name of stored rows that are not all that their query gives.
const cutMark = ".cut"

// Rows is the answer to one query of a run.
type Rows struct {
	// Key is the same on every attempt. A report orders its tables by Place, and then by the time at which they were stored.
	Key, Title string
	Place      int
	Formats    []table.Setting
	Packed     []byte
	Cut        bool
}

// Keep stores a query's rows with the run. They replace earlier rows with the same key.
func Keep(a *target.Attempt, rows Rows) {
	file := packedFile{kind: entattachment.KindROWS, title: db.Clean(rows.Title), content: rows.Packed}
	file.name = fmt.Sprintf("%03d-%.8x", rows.Place, sha256.Sum256([]byte(rows.Key)))
	if rows.Cut {
		file.name += cutMark
	}
	file.formats = plainjson.Encode(rows.Formats)
	a.Later(file.keep(a.Run.ID))
}

// KeepBlocks is the change that stores the blocks of a run's result.
func KeepBlocks(runID string, blocks []document.Block) target.Change {
	file := packedFile{kind: entattachment.KindDOCUMENT, name: "document", content: document.Pack(blocks), formats: json.RawMessage("null")}
	return file.keep(runID)
}

// packedFile is rows or blocks on their way to the database.
type packedFile struct {
	kind               entattachment.Kind
	runID, name, title string
	formats            json.RawMessage
	content            []byte
	at                 time.Time
}

func (f packedFile) keep(runID string) target.Change {
	return func(_ context.Context, tx *db.Tx) error {
		f.runID = runID
		f.at = time.Now()
		packedFiles.Add(tx, f)
		return nil
	}
}

var packedFiles = &db.Batch[packedFile]{Store: storePacked}

func storePacked(ctx context.Context, tx *db.Tx, files []packedFile) error {
	const upsert = `INSERT INTO attachments (id, created_at, run_id, name, title, size, content, kind, formats, media_type)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, 'application/gzip')
		ON CONFLICT (run_id, name) DO UPDATE SET size = excluded.size, content = excluded.content, formats = excluded.formats`
	for _, f := range files {
		if _, err := tx.Exec(ctx, upsert, id.New("att"), f.at, f.runID, f.name, f.title, len(f.content), f.content, f.kind, string(f.formats)); err != nil {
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
