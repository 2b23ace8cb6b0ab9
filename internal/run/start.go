package run

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	"belfry/ent"
	entrun "belfry/ent/run"
	entschedule "belfry/ent/schedule"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/i18n"
	"belfry/internal/id"
	"belfry/internal/plainjson"
	"belfry/internal/target"
)

// insertBatch keeps a statement under SQLite's limit of parameters.
const insertBatch = 500

// Request asks for a run that is not a tick.
type Request struct {
	// ID is a new one when left empty.
	ID         string
	ScheduleID string
	Origin     entrun.Origin
	// By is USER when left empty, and the actor then is the viewer.
	By                 entrun.TriggeredBy
	ActorID, ActorName string
	// At is the moment that the run is about; now when zero.
	At time.Time
	// DatedAt, for a run that follows another, is the tick that began the chain.
	DatedAt *time.Time
	// RestartOf is the run that this one restarts.
	RestartOf string
	// ParentID and PartName are set for a row of an audience. Parameters are laid over the schedule's, or the parent's.
	ParentID, PartName string
	Parameters         json.RawMessage
	// Prompt replaces the schedule's, and is no template.
	Prompt string
	// ConversationID fixes the conversation, whatever the schedule's mode.
	ConversationID string
	Event          json.RawMessage
	EventChain     []string
	Private        bool
	// Missed, when set, stores the run as missed for that reason.
	Missed *api.RunReason
	// recorded says that the run will need no attempt, and so no job.
	recorded bool
}

// Start stores runs with their jobs. The caller has checked the viewer's rights.
func (s *Service) Start(ctx context.Context, tx *db.Tx, requests ...Request) ([]*ent.Run, error) {
	now := time.Now().UTC().Truncate(time.Millisecond)
	runs := make([]*ent.Run, len(requests))
	for i, q := range requests {
		runs[i] = &ent.Run{ID: cmp.Or(q.ID, id.New("run")), DueAt: &now}
		if q.Origin == entrun.OriginBACKFILL || q.Missed != nil || q.recorded {
			runs[i].DueAt = nil
		}
	}
	if err := enqueue(ctx, tx, Queue, runs); err != nil {
		return nil, err
	}
	creates := make([]*ent.RunCreate, len(requests))
	for i, q := range requests {
		if q.At.IsZero() {
			q.At = now
		}
		if q.By == "" {
			q.By = entrun.TriggeredByUSER
			if v := access.From(ctx); v != nil {
				q.ActorID, q.ActorName = v.ID, v.Name
			}
		}
		r := runs[i]
		creates[i] = tx.Run.Create().SetID(r.ID).SetSlot(r.ID).SetNillableDueAt(r.DueAt).SetJobID(r.JobID).
			SetScheduleID(q.ScheduleID).SetScheduledAt(q.At).SetOrigin(q.Origin).SetTriggeredBy(q.By).
			SetActorID(q.ActorID).SetActorName(q.ActorName).SetPrompt(q.Prompt).SetConversationID(q.ConversationID).
			SetPrivate(q.Private).SetNillableDatedAt(q.DatedAt).SetRestartOf(q.RestartOf).SetParentID(q.ParentID).SetPartName(q.PartName)
		if len(q.Parameters) > 0 {
			creates[i].SetParameters(q.Parameters)
		}
		if len(q.Event) > 0 {
			creates[i].SetEvent(q.Event).SetEventSize(len(q.Event))
		}
		if q.Missed != nil {
			creates[i].SetStatus(entrun.StatusMISSED).SetMissedCount(1).SetFinishedAt(now).
				SetReasonCode(q.Missed.Code).SetReasonMessage(q.Missed.Message)
		}
		if len(q.EventChain) > 0 {
			creates[i].SetEventChain(q.EventChain)
		}
	}
	runs = runs[:0]
	for batch := range slices.Chunk(creates, insertBatch) {
		stored, err := tx.Run.CreateBulk(batch...).Save(access.System(ctx))
		if err != nil {
			return nil, err
		}
		runs = append(runs, stored...)
	}
	for _, r := range runs {
		tx.Publish(Changed(r))
	}
	return runs, nil
}

// Record stores a run that is complete from its start, with all that follows from a run's end. It is for a message that
// must wait neither for a tick nor for another run. The schedule is locked, and the request needs only an ID and an ActorName.
func (s *Service) Record(ctx context.Context, tx *db.Tx, of *ent.Schedule, q Request, result string, meta target.Meta) error {
	q.ScheduleID = of.ID
	q.Origin = entrun.OriginEVENT
	q.By = entrun.TriggeredByEVENT
	q.Parameters = of.Parameters
	q.recorded = true
	runs, err := s.Start(ctx, tx, q)
	if err != nil {
		return err
	}
	now := time.Now()
	claimed := Claimed(runs[0], nil, of, now)
	if err := Begin(ctx, tx, []*ent.Run{claimed}, now, now); err != nil {
		return err
	}
	ending := As(claimed, of, entrun.StatusCOMPLETED, "", "")
	ending.Run.Result = new(db.Clean(result))
	ending.Run.Meta = plainjson.Encode(meta)
	_, err = s.End(ctx, tx, ending)
	return err
}

// Blocked says why a schedule cannot be run by hand, or is nil.
func Blocked(s *ent.Schedule) *api.RunReason {
	switch {
	case s.TargetMissing:
		return &api.RunReason{Code: ReasonNoHandler, Message: i18n.Say("Its target no longer exists. Choose another.")}
	case s.State == entschedule.StateDEAD_LETTER:
		message := i18n.Say("The schedule is dead-letter: it stopped after failed runs in a row. Resume it first.")
		return &api.RunReason{Code: ReasonDeadLetter, Message: message}
	}
	return nil
}

// Runnable locks a schedule that the viewer may run by hand, and returns it.
func Runnable(ctx context.Context, tx *db.Tx, scheduleID string) (*ent.Schedule, error) {
	if err := tx.Lock(ctx, entschedule.Table, scheduleID); err != nil {
		return nil, err
	}
	schedule, err := access.ForWrite(ctx, "schedule", tx.Schedule.Get, scheduleID)
	if err != nil {
		return nil, err
	}
	if reason := Blocked(schedule); reason != nil {
		return nil, apperr.Conflict("%s", reason.Message)
	}
	return schedule, nil
}

// Now runs a schedule by hand. If the viewer has used the same key on it before, it returns the earlier run, as long as that is kept.
func (s *Service) Now(ctx context.Context, scheduleID, key string, parameters json.RawMessage) (*ent.Run, error) {
	parameters, err := CheckParameters("parameters", parameters)
	if err != nil {
		return nil, err
	}
	if err := apperr.Text("key", key, apperr.MaxName); err != nil {
		return nil, err
	}
	return db.Get(ctx, s.db, func(tx *db.Tx) (*ent.Run, error) {
		schedule, err := Runnable(ctx, tx, scheduleID)
		if err != nil {
			return nil, err
		}
		if err := refuseUnknown(schedule, parameters); err != nil {
			return nil, err
		}
		request := Request{ScheduleID: scheduleID, Origin: entrun.OriginMANUAL}
		if key != "" {
			request.ID = id.Hash("run", scheduleID, access.From(ctx).ID, key)
			first, err := db.OrNil(tx.Run.Get(ctx, request.ID))
			if err != nil {
				return nil, err
			}
			if first != nil {
				if !first.Private && !hasAll(first.Parameters, parameters) {
					return nil, apperr.Conflict("a run was already started with this key, and other parameters")
				}
				return first, nil
			}
		}
		request.Parameters, err = asChoice(schedule, parameters)
		if err != nil {
			return nil, err
		}
		if parameters != nil && !access.SpeaksFor(ctx, schedule.OwnerID) {
			// Parameters can choose the rows and the recipients, so a run with someone else's gets no private source and no secret.
			request.Parameters = target.Overlay(request.Parameters, json.RawMessage(`{"`+GivenBy+`":"`+access.From(ctx).AuthorID()+`"}`))
		}
		runs, err := s.Start(ctx, tx, request)
		if err != nil {
			return nil, err
		}
		return runs[0], nil
	})
}
