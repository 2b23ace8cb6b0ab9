package event

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"belfry/ent"
	entrun "belfry/ent/run"
	entschedule "belfry/ent/schedule"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/run"
	"belfry/internal/schedule"
	"belfry/internal/target"
	"belfry/internal/trigger"
)

var eventOfStatus = map[entrun.Status]string{entrun.StatusCOMPLETED: trigger.RunCompleted, entrun.StatusFAILED: trigger.RunFailed}

// follower is a schedule that waits for the end of runs.
type follower struct{ id, event, ownerID, steeredBy string }

// RunsEnded implements run.Observer: it starts the schedules that follow these runs.
func (s *Service) RunsEnded(ctx context.Context, tx *db.Tx, ended []run.Ended) error {
	var sources []run.Ended
	names := []string{trigger.RunCompleted, trigger.RunFailed}
	for _, e := range ended {
		if name := eventOfStatus[e.Run.Status]; name != "" && run.Regular(e.Run) && e.Run.ReasonCode != target.Quiet {
			sources, names = append(sources, e), append(names, name+":"+e.Run.ScheduleID)
		}
	}
	if len(sources) == 0 {
		return nil
	}
	followers, err := db.Collect(ctx, tx.Conn, func(f *follower) []any { return []any{&f.id, &f.event, &f.ownerID, &f.steeredBy} },
		"SELECT id, event_name, coalesce(owner_id, ''), steered_by FROM schedules WHERE "+tx.In("event_name", "$1"), tx.List(names))
	if err != nil || len(followers) == 0 {
		return err
	}
	readable, err := readableBy(ctx, tx, followers, sources)
	if err != nil {
		return err
	}
	byEvent := map[string][]follower{}
	for _, f := range followers {
		byEvent[f.event] = append(byEvent[f.event], f)
	}
	var requests []run.Request
	for _, e := range sources {
		name, chain := eventOfStatus[e.Run.Status], chainOf(e.Run)
		heard := slices.DeleteFunc(hearers(byEvent[name+":"+e.Run.ScheduleID], byEvent[name], chain), func(f follower) bool {
			return !readable[reading{ownerID: f.ownerID, scheduleID: e.Run.ScheduleID}]
		})
		if len(heard) == 0 {
			continue
		}
		withContent, withoutContent := payloadOf(e, true, len(heard)), payloadOf(e, false, len(heard))
		for _, f := range heard {
			request := run.Request{ScheduleID: f.id, ActorName: name, Event: withoutContent, EventChain: chain, DatedAt: new(target.Dated(e.Run))}
			// What a private run read stays with its owner.
			if !e.Run.Private || f.ownerID == e.Schedule.OwnerID && f.steeredBy == "" {
				request.Event, request.Private = withContent, e.Run.Private
			}
			requests = append(requests, request)
		}
	}
	return s.follow(ctx, tx, requests)
}

// chainOf returns the schedules that have had their turn once a run ends.
func chainOf(r *ent.Run) []string { return append(slices.Clone(r.EventChain), r.ScheduleID) }

// hearers returns the followers that a run may start. It prevents loops: no schedule runs twice in a chain. Those that follow every schedule count as
// one, since n of them would otherwise start each other in every order, n! runs in all.
func hearers(ofThis, ofAny []follower, chain []string) []follower {
	inChain := func(f follower) bool { return slices.Contains(chain, f.id) }
	if slices.ContainsFunc(ofAny, inChain) {
		ofAny = nil
	}
	return slices.DeleteFunc(slices.Concat(ofThis, ofAny), inChain)
}

// reading is a follower's owner, and a schedule that the follower would hear of.
type reading struct{ ownerID, scheduleID string }

// readableBy returns the pairs of a follower's owner and a source's schedule which that owner may read.
func readableBy(ctx context.Context, tx *db.Tx, followers []follower, sources []run.Ended) (map[reading]bool, error) {
	owners, err := access.Viewers(ctx, tx.Client, run.Distinct(followers, func(f follower) string { return f.ownerID })...)
	if err != nil {
		return nil, err
	}
	scheduleIDs := run.Distinct(sources, func(e run.Ended) string { return e.Run.ScheduleID })
	readable := map[reading]bool{}
	for _, id := range scheduleIDs {
		readable[reading{scheduleID: id}] = true // a system schedule has no owner, and reads all
	}
	for ownerID, owner := range owners {
		ids, err := tx.Schedule.Query().Where(entschedule.IDIn(scheduleIDs...)).IDs(access.As(ctx, owner))
		if err != nil {
			return nil, err
		}
		for _, id := range ids {
			readable[reading{ownerID: ownerID, scheduleID: id}] = true
		}
	}
	return readable, nil
}

// maxResult is the most bytes of a result in a payload. It leaves room for the escapes of JSON.
const maxResult = MaxPayload / 8

// payloadOf describes an ended run; with its content only if open. Each follower stores a copy, so many of them get less of the result.
func payloadOf(e run.Ended, open bool, followers int) json.RawMessage {
	r := e.Run
	// The result and the data each get half of a follower's share.
	room := min(maxResult, maxStored/followers/2)
	payload := map[string]any{
		"run_id": r.ID, "schedule_id": r.ScheduleID, "schedule_name": e.Schedule.Name, "status": strings.ToLower(string(r.Status)),
		"scheduled_at": r.ScheduledAt.UTC().Format(time.RFC3339), "reason": r.ReasonCode,
	}
	if open {
		result := api.Or(r.Result, "")
		payload["result"] = strings.ToValidUTF8(result[:min(len(result), room)], "")
		payload["cut"] = len(result) > room || len(r.Data) > room
		if len(r.Data) > 0 && len(r.Data) <= room {
			payload["data"] = r.Data
		}
		if r.Status == entrun.StatusFAILED {
			payload["error"] = r.ReasonMessage.String()
		}
	}
	encoded, _ := json.Marshal(payload) // stored data is valid JSON
	return encoded
}

// CheckFollowed is a schedule.Extension's Prepare. It refuses a trigger that follows a schedule which the viewer cannot read.
func CheckFollowed(ctx context.Context, tx *db.Tx, e schedule.Edit) error {
	const field = "trigger.event.name"
	_, followed, own := trigger.RunEvent(e.Schedule.EventName)
	if !own || followed == "" || e.Old != nil && e.Old.EventName == e.Schedule.EventName {
		return nil
	}
	if followed == e.Schedule.ID {
		return apperr.Invalid(field, "a schedule cannot follow itself")
	}
	exists, err := tx.Schedule.Query().Where(entschedule.ID(followed)).Exist(ctx)
	if err == nil && !exists {
		return apperr.Invalid(field, "there is no schedule with the id %q to follow", followed)
	}
	return err
}
