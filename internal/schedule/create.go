package schedule

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"belfry/ent"
	entschedule "belfry/ent/schedule"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/id"
	"belfry/internal/run"
	"belfry/internal/target"
)

// MaxBatch is the most schedules created at once.
const MaxBatch = 1000

// insertBatch keeps a statement under SQLite's limit of parameters.
const insertBatch = 100

// Origin says whose a new schedule is, and where it comes from.
type Origin struct {
	// OwnerID is empty for a system schedule.
	OwnerID string
	// Source is USER when empty. SourceID is the agent's id, or a system schedule's fixed key.
	Source   entschedule.Source
	SourceID string
	// CopyOf is the original of a duplicate or a copy; CopiedFromOwner, for a copy, its owner's name.
	CopyOf          *ent.Schedule
	CopiedFromOwner string
	// WithSecrets passes on what the original's target keeps sealed. That is for its owner or an admin to decide.
	// Without it, a target that has secrets is stored without their values, and the schedule starts paused.
	WithSecrets bool
	// SteeredBy is the person whose words the new owner must approve before a run gets a secret or a private source.
	SteeredBy string
	// onlyRead says that the viewer may not edit the original, and so gets neither its files nor its direct URLs.
	onlyRead bool
}

// targetFor is the original's target, as far as a new schedule of some owner may build on it. Another owner's gets no
// Config, since that holds rights, such as an admin's trust. The secrets are always there, so that the target can be checked whole.
func (o Origin) targetFor(ownerID string) target.Ref {
	if o.CopyOf == nil {
		return target.Ref{}
	}
	ref := target.RefOf(o.CopyOf)
	if ownerID != o.CopyOf.OwnerID {
		ref.Config = nil
	}
	return ref
}

// Create makes one schedule for the viewer.
func (s *Service) Create(ctx context.Context, in *api.CreateScheduleInput) (*ent.Schedule, error) {
	return first(s.createMine(ctx, Origin{}, false, in))
}

// CreateMany makes schedules for the viewer, all or none. An error names its input, as in inputs.3.name.
func (s *Service) CreateMany(ctx context.Context, inputs []*api.CreateScheduleInput) ([]*ent.Schedule, error) {
	if len(inputs) > MaxBatch {
		return nil, apperr.Limit("inputs", "at most %d schedules are created at once", MaxBatch)
	}
	return s.createMine(ctx, Origin{}, true, inputs...)
}

// Duplicate makes a paused copy for the viewer. Direct URLs go along only when the viewer may edit the original,
// and the target's secrets only when they own it.
func (s *Service) Duplicate(ctx context.Context, scheduleID string, name *string) (*ent.Schedule, error) {
	original, err := access.ForRead(ctx, "schedule", s.db.Read.Schedule.Get, scheduleID)
	if err != nil {
		return nil, err
	}
	in, err := s.Definition(ctx, s.db.Read, original)
	if err != nil {
		return nil, err
	}
	in.Name, in.Paused = api.Or(name, in.Name), new(true)
	origin := Origin{CopyOf: original}
	if access.Manages(ctx, original.OwnerID) {
		// With the secrets comes the wait for approval, or a duplicate would give them to an edit that nobody has looked at.
		origin.WithSecrets = access.From(ctx).ID == original.OwnerID
		origin.SteeredBy = original.SteeredBy
	}
	_, err = access.ForWrite(ctx, "schedule", s.db.Read.Schedule.Get, scheduleID)
	origin.onlyRead = apperr.Is(err, apperr.CodeForbidden)
	if err != nil && !origin.onlyRead {
		return nil, err
	}
	rows, err := s.createMine(ctx, origin, false, in)
	if refusal := apperr.As(err); refusal != nil && strings.HasPrefix(refusal.Field, "target") {
		return nil, s.explainTarget(ctx, original, err)
	}
	return first(rows, err)
}

func first(rows []*ent.Schedule, err error) (*ent.Schedule, error) {
	if err != nil {
		return nil, err
	}
	return rows[0], nil
}

func (s *Service) createMine(ctx context.Context, origin Origin, numbered bool, inputs ...*api.CreateScheduleInput) ([]*ent.Schedule, error) {
	v, err := access.User(ctx)
	if err != nil {
		return nil, err
	}
	if err := access.MayCreate(ctx, ent.TypeSchedule); err != nil {
		return nil, err
	}
	return db.Get(ctx, s.db, func(tx *db.Tx) ([]*ent.Schedule, error) {
		origin.OwnerID = v.ID
		return s.createOnce(ctx, tx, origin, numbered, inputs)
	})
}

// CreateFor makes a schedule in the caller's transaction. ctx's rights decide which targets it
// may have, and whether it may be created at all.
func (s *Service) CreateFor(ctx context.Context, tx *db.Tx, origin Origin, in *api.CreateScheduleInput) (*ent.Schedule, error) {
	return first(s.create(ctx, tx, origin, false, []*api.CreateScheduleInput{in}))
}

func (s *Service) create(ctx context.Context, tx *db.Tx, origin Origin, numbered bool, inputs []*api.CreateScheduleInput) ([]*ent.Schedule, error) {
	now := time.Now().UTC().Truncate(time.Millisecond)
	edits := make([]Edit, len(inputs))
	creates := make([]*ent.ScheduleCreate, len(inputs))
	var ticks []run.Tick
	checker := s.Checker()
	for i, in := range inputs {
		row := blank()
		row.Key, row.KeyDigest = api.Or(in.Key, ""), digestOf(in)
		row.ID = id.New("sch")
		row.OwnerID = origin.OwnerID
		row.SourceID = origin.SourceID
		row.StateChangedAt = now
		row.SteeredBy = origin.SteeredBy
		if origin.Source != "" {
			row.Source = origin.Source
		}
		if origin.CopiedFromOwner != "" {
			row.CopiedFromID, row.CopiedFromOwner = origin.CopyOf.ID, origin.CopiedFromOwner
		}
		if v := access.From(ctx); v != nil {
			row.EditedBy = v.ID
		}
		if api.Or(in.Paused, false) {
			row.State = entschedule.StatePAUSED
		}
		edits[i] = Edit{Schedule: row, Input: AsUpdate(in), Copied: origin.CopyOf != nil, origin: origin}
		if !origin.onlyRead {
			edits[i].CopyOf = origin.CopyOf
		}
		if err := checker.apply(ctx, tx, edits[i], now); err != nil {
			if numbered {
				err = apperr.Under(fmt.Sprintf("inputs.%d", i), err)
			}
			return nil, err
		}
		if row.State != entschedule.StatePAUSED {
			ticks = append(ticks, s.activate(tx, row, now, len(inputs))...)
		}
		creates[i] = tx.Schedule.Create().SetID(row.ID)
		if err := store(creates[i].Mutation(), row); err != nil {
			return nil, err
		}
		tx.Publish(run.ScheduleChanged(row.ID))
	}
	var rows []*ent.Schedule
	for batch := range slices.Chunk(creates, insertBatch) {
		stored, err := tx.Schedule.CreateBulk(batch...).Save(ctx)
		if err != nil {
			return nil, err
		}
		rows = append(rows, stored...)
	}
	for i := range edits {
		edits[i].Schedule = rows[i]
	}
	if err := s.checkRate(ctx, tx, "trigger", rows...); err != nil {
		return nil, err
	}
	if err := s.runs.StoreTicks(ctx, tx, ticks); err != nil {
		return nil, err
	}
	return rows, s.saved(ctx, tx, edits...)
}
