// Package memory keeps the notes that a schedule's agent carries from run to run.
package memory

import (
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
	// maxNotes applies twice: to the notes that people wrote, and to those that runs took.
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
		if err != nil {
			return nil, err
		}
		if err := mayWrite(ctx, tx, note.ScheduleID, text); err != nil {
			return nil, err
		}
		if takenByRun := note.RunID != ""; takenByRun {
			if err := checkRoom(ctx, tx, note.ScheduleID); err != nil {
				return nil, err
			}
		}
		return tx.Memory.UpdateOne(note).SetRunID("").SetText(strings.TrimSpace(text)).Save(ctx)
	})
}

// checkRoom returns an error if the schedule already has the most notes that people may write or edit.
func checkRoom(ctx context.Context, tx *db.Tx, scheduleID string) error {
	n, err := tx.Memory.Query().Where(entmemory.ScheduleID(scheduleID), entmemory.RunID("")).Count(access.System(ctx))
	if err == nil && n >= maxNotes {
		return apperr.Limit("", "a schedule has at most %d notes that people wrote or edited", maxNotes)
	}
	return err
}

func mayWrite(ctx context.Context, tx *db.Tx, scheduleID, text string) error {
	row, err := access.ForWrite(ctx, "schedule", tx.Schedule.Get, scheduleID)
	if err != nil {
		return err
	}
	if err := apperr.Text("text", text, maxNote); err != nil {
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
