// Package run stores runs and moves them between their states: it starts, wakes, cancels, ends
// and lists them. Package engine decides when.
package run

import (
	"context"
	"slices"

	"belfry/ent"
	entrun "belfry/ent/run"
	"belfry/internal/db"
	"belfry/internal/db/live"
	"belfry/internal/i18n"
	"belfry/internal/target"
)

// The reason codes that the engine gives. They are part of the API.
const (
	ReasonAttemptsExhausted = "attempts_exhausted"
	ReasonCancelled         = "cancelled"
	ReasonDeadLetter        = "dead_letter"
	ReasonDeclined          = "approval_rejected"
	ReasonDevice            = "waiting_for_device"
	ReasonError             = "error"
	ReasonLeaseExpired      = "lease_expired"
	ReasonMaintenance       = "maintenance"
	ReasonPartsFailed       = "parts_failed"
	ReasonPartsWarned       = "parts_warned"
	ReasonMissed            = "missed"
	ReasonNoHandler         = "no_handler"
	ReasonOverlap           = "overlap"
	ReasonPaused            = "paused"
	ReasonQueued            = "queued"
	ReasonReplaced          = "replaced"
	ReasonResultTooLarge    = "result_too_large"
	ReasonTimeout           = "timeout"
	ReasonWithdrawn         = "withdrawn"
)

// MissedMessage is the reason of a MISSED run.
var MissedMessage = i18n.Say("No instance of Belfry was running at the time.")

// DeadLetterMessage is the reason of a tick that a dead letter skips.
var DeadLetterMessage = i18n.Say("The schedule had stopped after failed runs in a row.")

// Ended is a run that has just got its last status.
type Ended struct {
	Run *ent.Run
	// Schedule is as it was when the run was claimed.
	Schedule *ent.Schedule
	// DeadLettered says that this run's failure stopped the schedule.
	DeadLettered bool
}

// Observer hears of ended runs, whatever their status, inside the transaction that ends them.
// No privacy rule applies to ctx. A burst brings hundreds at a time, and the next tick waits.
type Observer interface {
	RunsEnded(ctx context.Context, tx *db.Tx, ended []Ended) error
}

// Service is the runs of one database.
type Service struct {
	db        *db.DB
	observers []Observer
}

// New returns the service. From now on, a part that is read from d comes with what it shares with its parent.
func New(d *db.DB) *Service {
	s := &Service{db: d}
	d.InterceptRuns(s.completeParts)
	return s
}

// Observe adds an observer, before the server starts. They are called in this order.
func (s *Service) Observe(o Observer) { s.observers = append(s.observers, o) }

// Regular reports whether a run is the schedule's own work. Test runs and replies are not: they
// are neither counted nor delivered, and no overlap policy applies to them. Nor is a part, for which its parent stands.
func Regular(r *ent.Run) bool {
	return !slices.Contains(Irregular, r.Origin)
}

// Irregular are the origins of the runs that are not Regular.
var Irregular = []entrun.Origin{entrun.OriginTEST, entrun.OriginFOLLOW_UP, entrun.OriginPART}

// Delivered reports whether a run's result goes out.
func Delivered(r *ent.Run) bool { return Regular(r) || r.Origin == entrun.OriginPART }

// Declined reports whether a run failed because a person said no, which is no failure of its schedule.
func Declined(r *ent.Run) bool {
	return r.Status == entrun.StatusFAILED && r.ReasonCode == ReasonDeclined
}

// Warned reports whether a run completed with a warning. Having nothing to say is none.
func Warned(r *ent.Run) bool {
	return r.Status == entrun.StatusCOMPLETED && !slices.Contains([]string{"", target.NothingToReport, target.Quiet}, r.ReasonCode)
}

// raisesAlarm reports whether a run raised a watch's alarm, or reminded of it. A quiet check during an alarm did neither.
func raisesAlarm(r *ent.Run) bool {
	return len(r.Meta) > 0 && target.MetaOf(r).Alarm && r.ReasonCode != target.Quiet
}

// LookedAside reports whether a watch's check looked at something else than the watch does, or a run was for only some rows of its audience.
// However it ended, it says nothing about whether its schedule works.
func LookedAside(r *ent.Run) bool { return len(r.Meta) > 0 && target.MetaOf(r).Aside }

// MakesUp reports whether an origin is that of a past tick which is made up for. Such runs yield to live ones.
func MakesUp(origin entrun.Origin) bool {
	return origin == entrun.OriginBACKFILL || origin == entrun.OriginCATCH_UP
}

// regular is Regular in SQL.
const regular = "origin NOT IN ('TEST', 'FOLLOW_UP', 'PART')"

// Changed is the announcement that a run changed.
func Changed(r *ent.Run) live.Change {
	return live.Change{Topic: live.TopicRun, ID: r.ID, Parent: r.ScheduleID}
}

// ScheduleChanged is the announcement that a schedule changed.
func ScheduleChanged(id string) live.Change { return live.Change{Topic: live.TopicSchedule, ID: id} }

// Distinct returns the keys of rows, sorted and each once.
func Distinct[T any](rows []T, key func(T) string) []string {
	keys := make([]string, len(rows))
	for i, row := range rows {
		keys[i] = key(row)
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}
