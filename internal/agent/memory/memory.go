// Package memory keeps the notes that a routine carries from run to run.
package memory

import (
	"cmp"
	"context"
	"strings"

	"belfry/ent"
	entmemory "belfry/ent/memory"
	"belfry/internal/access"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/private"
)

const (
	// maxNotes holds apart for people's notes and for captured ones.
	maxNotes = 30
	maxNote  = 1000
)

// Service manages notes, and offers them to agents.
type Service struct{ DB *db.DB }

// Of returns the notes of schedules, oldest first.
func (s *Service) Of(ctx context.Context, scheduleIDs []string) ([]*ent.Memory, error) {
	return s.DB.Read.Memory.Query().Where(entmemory.ScheduleIDIn(scheduleIDs...)).Order(entmemory.ByID()).All(ctx)
}

// Create adds a person's note.
func (s *Service) Create(ctx context.Context, scheduleID, text string) (*ent.Memory, error) {
	return db.Get(ctx, s.DB, func(tx *db.Tx) (*ent.Memory, error) {
		if err := mayWrite(ctx, tx, scheduleID, text); err != nil {
			return nil, err
		}
		if err := checkRoom(ctx, tx, scheduleID); err != nil {
			return nil, err
		}
		return tx.Memory.Create().SetScheduleID(scheduleID).SetText(strings.TrimSpace(text)).Save(access.System(ctx))
	})
}

// Update rewrites a note, which runs then leave alone.
func (s *Service) Update(ctx context.Context, id, text string) (*ent.Memory, error) {
	return db.Get(ctx, s.DB, func(tx *db.Tx) (*ent.Memory, error) {
		note, err := access.ForWrite(ctx, "note", tx.Memory.Get, id)
		if err == nil {
			err = mayWrite(ctx, tx, note.ScheduleID, text)
		}
		if err == nil && note.RunID != "" {
			err = checkRoom(ctx, tx, note.ScheduleID)
		}
		if err != nil {
			return nil, err
		}
		return tx.Memory.UpdateOne(note).SetRunID("").SetText(strings.TrimSpace(text)).Save(ctx)
	})
}

// checkRoom refuses one more note of people's, be it new or a captured one that is rewritten.
func checkRoom(ctx context.Context, tx *db.Tx, scheduleID string) error {
	n, err := tx.Memory.Query().Where(entmemory.ScheduleID(scheduleID), entmemory.RunID("")).Count(access.System(ctx))
	if err == nil && n >= maxNotes {
		return apperr.Limit("", "a schedule has at most %d notes that people wrote or edited", maxNotes)
	}
	return err
}

func mayWrite(ctx context.Context, tx *db.Tx, scheduleID, text string) error {
	row, err := access.ForWrite(ctx, "schedule", tx.Schedule.Get, scheduleID)
	if err = cmp.Or(err, apperr.Text("text", text, maxNote)); err != nil {
		return err
	}
	if strings.TrimSpace(text) == "" {
		return apperr.Invalid("text", "must not be empty")
	}
	return private.Steer(ctx, tx, row, &private.Change{Field: "note", After: &text})
}

// Delete removes a note.
func (s *Service) Delete(ctx context.Context, id string) error {
	return s.DB.Tx(ctx, func(tx *db.Tx) error {
		if _, err := access.ForWrite(ctx, "note", tx.Memory.Get, id); err != nil {
			return err
		}
		return tx.Memory.DeleteOneID(id).Exec(ctx)
	})
}
