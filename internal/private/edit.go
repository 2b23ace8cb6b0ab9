package private

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"net/url"
	"slices"
	"strings"

	"belfry/ent"
	"belfry/ent/run"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/schedule"
	"belfry/internal/schedule/revision"
)

// harmless are the fields of an edit that change neither what a run is told nor where its result
// goes. A field that is added to the API counts as steering until it is named here.
var harmless = []string{
	"name", "description", "tags", "trigger", "timeZone", "calendar", "editorMode", "startAt", "endAt", "maxRuns",
	"policy", "effort", "completenessCheck", "language", "skipEmpty", "afterScheduleIds", "afterWindow", "expectedVersion",
}

// Guard is the extension that calls Steer for each edit that needs it.
func Guard(schedules *schedule.Service) schedule.Extension {
	return schedule.Extension{Prepare: func(ctx context.Context, tx *db.Tx, e schedule.Edit) error {
		viewer := access.From(ctx)
		if viewer == nil {
			return nil
		}
		if e.Old == nil {
			return guardCreation(ctx, tx, e)
		}
		trusted := access.SpeaksFor(ctx, e.Old.OwnerID)
		if trusted && e.Old.SoleTokenID == "" {
			return nil
		}
		old, err := schedules.Definition(access.System(ctx), tx.Client, e.Old)
		if err != nil {
			return err
		}
		changes := steering(old, e)
		if len(changes) == 0 {
			return nil
		}
		if viewer.TokenID != e.Old.SoleTokenID {
			e.Schedule.SoleTokenID = ""
		}
		if trusted {
			return nil
		}
		e.Schedule.SteeredBy = viewer.ID
		return Steer(ctx, tx, e.Old, changes...)
	}}
}

// guardCreation has the owner approve a schedule that a limited API token creates, as if the token had changed an empty one.
func guardCreation(ctx context.Context, tx *db.Tx, e schedule.Edit) error {
	viewer := access.From(ctx)
	if !viewer.Limited() {
		return nil
	}
	e.Schedule.SteeredBy = viewer.ID
	// The token knows the secrets that it gives, but not those that a duplicate takes over.
	if !e.Copied || len(e.Schedule.TargetSealed) == 0 {
		e.Schedule.SoleTokenID = viewer.TokenID
	}
	e.Old = &ent.Schedule{}
	return Record(ctx, tx, e.Schedule.ID, 0, steering(api.ScheduleDefaults(), e))
}

// steering returns the changes of an edit that bear on what runs are told, or where their results go.
func steering(old *api.CreateScheduleInput, e schedule.Edit) (changes []*Change) {
	// A name and an event's payload reach the model through the prompt.
	if strings.Contains(e.Old.Prompt, "schedule_name") {
		changes = Diff(Fields{"name": e.Old.Name}, Fields{"name": e.Schedule.Name})
	}
	if e.Schedule.EventName != "" {
		changes = append(changes, Diff(Fields{"trigger.event": e.Old.EventName}, Fields{"trigger.event": e.Schedule.EventName})...)
	}
	before, after := api.Plain(old).(Fields), api.Plain(e.Input).(Fields)
	maps.DeleteFunc(after, func(field string, _ any) bool { return slices.Contains(harmless, field) })
	maps.DeleteFunc(before, func(field string, _ any) bool { return after[field] == nil })
	for _, change := range revision.Diff(before, after) {
		notification := strings.HasPrefix(change.Field, "notifications.")
		// A client need not send back a notification's id and kind, nor a switch that is off.
		label := notification && change.After == nil && (strings.HasSuffix(change.Field, ".id") || strings.HasSuffix(change.Field, ".kind"))
		if label || cmp.Or(api.Or(change.Before, ""), "false") == cmp.Or(api.Or(change.After, ""), "false") {
			continue
		}
		if notification && strings.HasSuffix(change.Field, ".url") {
			change.Before, change.After = nil, hostOf(api.Or(change.After, ""))
		} else if strings.Contains(change.Field, ".headers.") || strings.HasSuffix(change.Field, ".password") || strings.HasSuffix(change.Field, ".signingSecret") {
			change.Before, change.After = nil, new("…")
		}
		changes = append(changes, change)
	}
	return changes
}

// hostOf is all that may be shown of a direct address, which is a secret.
func hostOf(address string) *string {
	u, err := url.Parse(strings.TrimSpace(address))
	if err != nil {
		return nil
	}
	return new(u.Host + "/…")
}

// Steer is called, with the viewer's context, in the transaction that changes what a schedule's runs
// are told or where their results go. The owner and admins always may. Anyone else, and a limited API token, is refused if the
// schedule has read a private source; if not, its runs get none until the owner has approved.
func Steer(ctx context.Context, tx *db.Tx, s *ent.Schedule, changes ...*Change) error {
	v := access.From(ctx)
	if v == nil || access.SpeaksFor(ctx, s.OwnerID) {
		return nil
	}
	used, err := hasReadPrivate(ctx, tx.Client, s.ID)
	if err != nil {
		return err
	}
	if used {
		return apperr.Forbidden("this schedule reads private sources, so only its owner or an admin may change what it does or where its results go")
	}
	if err := Record(ctx, tx, s.ID, 0, changes); err != nil {
		return err
	}
	return schedule.SetSteeredBy(ctx, tx, s.ID, v.ID)
}

func hasReadPrivate(ctx context.Context, c *ent.Client, scheduleID string) (bool, error) {
	return c.Run.Query().Where(run.ScheduleID(scheduleID), run.Private(true), run.PrivateTo("")).Exist(access.System(ctx))
}

// Change is one field that an edit changed.
type Change = api.ScheduleVersionChange

// Fields are the values of a thing that bear on its runs, by name. They hold no secret.
type Fields = map[string]any

// Diff lists the fields that differ. A value is a scalar, an input of the API, or JSON.
func Diff(before, after Fields) []*Change {
	plain := func(fields Fields) Fields {
		for name, value := range fields {
			fields[name] = api.Plain(value)
		}
		return fields
	}
	return revision.Diff(plain(before), plain(after))
}

// Record keeps what the viewer changed in something that runs execute, for those who must approve it.
// version is the script version that it made, or zero. An admin's changes need no approval.
func Record(ctx context.Context, tx *db.Tx, resourceID string, version int, changes []*Change) error {
	v := access.From(ctx)
	if v == nil || v.Admin || len(changes) == 0 {
		return nil
	}
	encoded, err := json.Marshal(changes)
	if err != nil {
		return err
	}
	create := tx.Edit.Create().SetResourceID(resourceID).SetVersion(version).SetAuthorID(v.ID).SetChanges(encoded)
	if v.Limited() {
		create.SetTokenName(v.TokenName)
	}
	return create.Exec(access.System(ctx))
}
