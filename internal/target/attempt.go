package target

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"time"

	"belfry/ent"
	"belfry/ent/attachment"
	entrun "belfry/ent/run"
	"belfry/internal/api"
	"belfry/internal/db"
	"belfry/internal/id"
	"belfry/internal/tmpl"
	"belfry/internal/trigger"
)

// Attempt is one claim of a run. Its methods are safe for several goroutines.
type Attempt struct {
	DB *db.DB
	// Run and Schedule are as they were at the claim, and must not be changed.
	// Run.Attempts is this attempt's number.
	Run      *ent.Run
	Schedule *ent.Schedule
	Intake   *Intake
	// Away gives the attempt's worker to another run. It is for a wait on the network that something else limits, and may be nil.
	Away func()

	journal journal
	writes  writes
	// noted holds what Once has been called with.
	noted sync.Map
}

// Once reports whether this is the attempt's first call with a name.
func (a *Attempt) Once(name string) bool {
	_, again := a.noted.LoadOrStore(name, true)
	return !again
}

// Vars returns the template variables that are known before the result. The caller may change them.
func (a *Attempt) Vars() *tmpl.Vars { return VarsOf(a.Schedule, a.Run) }

// Prompt is the run's own prompt, or else the schedule's with its variables filled in.
func (a *Attempt) Prompt() string { return a.Vars().Prompt }

// VarsOf returns the template variables of a run as it stands, all but ChatURL.
func VarsOf(s *ent.Schedule, r *ent.Run) *tmpl.Vars {
	v := &tmpl.Vars{
		ScheduleName: s.Name,
		TargetType:   strings.ToLower(string(s.TargetKind)),
		ScheduledAt:  Dated(r),
		Location:     Zone(s),
		Event:        r.Event,
	}
	if v.Prompt = r.Prompt; v.Prompt == "" {
		v.Prompt = tmpl.Render(s.Prompt, v)
	}
	if r.FinishedAt == nil {
		return v
	}
	v.Status, v.CompletedAt, v.Data = strings.ToLower(string(r.Status)), *r.FinishedAt, r.Data
	if r.Result != nil {
		v.Result = *r.Result
	} else {
		v.Error = r.ReasonMessage
	}
	meta := MetaOf(r)
	v.DashboardURL, v.TimeRange, v.Plain = meta.DashboardURL, meta.TimeRange, meta.Plain
	return v
}

// MetaOf returns what a run has stored beside its result.
func MetaOf(r *ent.Run) (meta Meta) {
	_ = json.Unmarshal(r.Meta, &meta) // most runs have none
	return meta
}

// Dated is the moment that a run's dates come from: its own, or the tick that began its chain.
func Dated(r *ent.Run) time.Time { return api.Or(r.DatedAt, r.ScheduledAt) }

// Key starts the idempotency keys of a run. That of a tick follows from its schedule and its time,
// so it is the same when a restored installation runs the tick again.
func Key(r *ent.Run) string {
	if r.Origin != entrun.OriginTICK && r.Origin != entrun.OriginCATCH_UP && r.Origin != entrun.OriginBACKFILL {
		return r.ID
	}
	return fmt.Sprint(id.Derive("tick", r.ScheduleID), "_", r.ScheduledAt.UnixMilli())
}

// Zone is the zone of a schedule's dates; UTC when the stored one is unknown.
func Zone(s *ent.Schedule) *time.Location {
	var spec trigger.Spec
	if json.Unmarshal(s.Trigger, &spec) == nil && spec.TimeZone != "" {
		if zone, err := trigger.Zone(spec.TimeZone); err == nil {
			return zone
		}
	}
	return time.UTC
}

// File is the content of an attachment.
type File struct {
	Kind                   attachment.Kind
	Name, Title, MediaType string
	Content                []byte
}

// Attach stores a file with the run, inside a Write, in place of one of the same name. It returns its id.
func (a *Attempt) Attach(ctx context.Context, tx *db.Tx, f File) (string, error) {
	if _, err := tx.Attachment.Delete().Where(attachment.RunID(a.Run.ID), attachment.Name(f.Name)).Exec(ctx); err != nil {
		return "", err
	}
	row, err := tx.Attachment.Create().SetRunID(a.Run.ID).SetKind(f.Kind).SetName(f.Name).SetTitle(db.Clean(f.Title)).
		SetMediaType(f.MediaType).SetSize(len(f.Content)).SetContent(append([]byte{}, f.Content...)).Save(ctx)
	if err != nil {
		return "", err
	}
	return row.ID, nil
}
