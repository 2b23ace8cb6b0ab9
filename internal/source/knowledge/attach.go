package knowledge

import (
	"context"

	"belfry/ent/document"
	"belfry/internal/access"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/run"
	"belfry/internal/schedule"
)

// Extension keeps the documents of schedules.
var Extension = schedule.Extension{Saved: func(ctx context.Context, tx *db.Tx, edits []schedule.Edit) (err error) {
	for _, e := range edits {
		if e.Input.DocumentIds != nil {
			err = attach(ctx, tx, e.Schedule.ID, run.Distinct(e.Input.DocumentIds, func(id string) string { return id }))
		} else if e.CopyOf != nil {
			err = copyAll(access.System(ctx), tx, e.CopyOf.ID, e.Schedule.ID)
		}
		if err != nil {
			return err
		}
	}
	return nil
}}

// attach makes ids the whole set of a schedule's documents.
func attach(ctx context.Context, tx *db.Tx, scheduleID string, ids []string) error {
	if len(ids) > maxOnSchedule {
		return apperr.Limit("documentIds", "a schedule has at most %d documents", maxOnSchedule)
	}
	usable := document.ScheduleID(scheduleID)
	if v := access.From(ctx); v != nil {
		usable = document.Or(usable, document.And(unplaced, document.UploaderID(v.ID)))
	}
	ctx = access.System(ctx)
	if n, err := tx.Document.Update().Where(document.IDIn(ids...), usable).SetScheduleID(scheduleID).Save(ctx); err != nil {
		return err
	} else if n < len(ids) {
		return apperr.Invalid("documentIds", "names a document that is gone, or belongs elsewhere; upload it again")
	}
	_, err := tx.Document.Delete().Where(document.ScheduleID(scheduleID), document.IDNotIn(ids...)).Exec(ctx)
	return err
}

func copyAll(ctx context.Context, tx *db.Tx, from, to string) error {
	originals, err := tx.Document.Query().Where(document.ScheduleID(from)).All(ctx)
	if err != nil {
		return err
	}
	for _, original := range originals {
		copied, err := like(tx, original).SetScheduleID(to).Save(ctx)
		if err != nil {
			return err
		}
		_, err = tx.Exec(ctx, `INSERT INTO passages (id, document_id, page, text, terms)
			SELECT id % $1 + $2, $3, page, text, terms FROM passages WHERE document_id = $4`, maxPassages, newPassageBase(), copied.ID, original.ID)
		if err != nil {
			return err
		}
	}
	return nil
}
