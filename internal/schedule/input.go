package schedule

import (
	"bytes"
	"context"
	"encoding/json"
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
	"belfry/internal/target"
	"belfry/internal/tmpl"
	"belfry/internal/trigger"
)

// The limits of a schedule.
const (
	MaxPrompt      = 100_000
	MaxDescription = 10_000
	MaxTitle       = 1000
	MaxTags        = 20
	MaxTag         = 50
	MaxRetries     = 100
	MaxTimeout     = 24 * time.Hour
	MaxRetryDelay  = 24 * time.Hour
	maxEditorMode  = 50
)

// blank is a new schedule before its input.
func blank() *ent.Schedule {
	row, defaults := &ent.Schedule{State: entschedule.StateACTIVE, Source: entschedule.SourceUSER, Version: 1}, api.ScheduleDefaults()
	api.Copy(row, defaults)
	api.Copy(row, defaults.Policy)
	return row
}

// apply checks e.Input and lays it over e.Schedule.
func (c *Checker) apply(ctx context.Context, tx *db.Tx, e Edit, now time.Time) error {
	e.checker = c
	api.Copy(e.Schedule, e.Input)
	api.Copy(e.Schedule, e.Input.Policy)
	if err := applyText(e.Schedule, e.Input); err != nil {
		return err
	}
	if err := c.applyTiming(e, now); err != nil {
		return err
	}
	if err := withinTag(ctx, e.Schedule); err != nil {
		return err
	}
	if err := c.applyTarget(ctx, tx, e); err != nil {
		return err
	}
	c.applyDefaults(e)
	if err := checkPolicy(e.Schedule); err != nil {
		return apperr.Under("policy", err)
	}
	for _, x := range c.extensions {
		if x.Prepare != nil {
			if err := x.Prepare(ctx, tx, e); err != nil {
				return err
			}
		}
	}
	return c.vet(tx.Context(ctx), e)
}

// withinTag keeps the schedules of an API token that is limited to a tag within that tag.
func withinTag(ctx context.Context, row *ent.Schedule) error {
	_, followed, follows := trigger.RunEvent(row.EventName)
	switch v := access.From(ctx); {
	case v == nil || v.Tag == "":
	case !slices.Contains(row.Tags, v.Tag):
		return apperr.Invalid("tags", "must have %s, to which this API token is limited", v.Tag)
	case follows && followed == "":
		return apperr.Forbidden("this API token is limited, and does not reach %s", row.EventName)
	}
	return nil
}

// applyDefaults sets the defaults that depend on the trigger or the target, when a schedule first gets
// such a one: events queue, and an agent asks before it acts.
func (s *Service) applyDefaults(e Edit) {
	row, old := e.Schedule, api.Or(e.Old, ent.Schedule{})
	overlapGiven := api.Or(e.Input.Policy, api.PolicyInput{}).Overlap != nil
	newlyOnEvents := row.EventName != "" && old.EventName == ""
	if !overlapGiven && newlyOnEvents && row.Overlap == entschedule.OverlapSKIP {
		row.Overlap = entschedule.OverlapQUEUE
	}
	if e.Input.Autonomy == nil && s.kinds[row.TargetKind].Traits().Asks && old.TargetKind != row.TargetKind && row.Autonomy == entschedule.AutonomyFULL {
		row.Autonomy = entschedule.AutonomyASK
	}
}

func applyText(row *ent.Schedule, in *api.UpdateScheduleInput) (err error) {
	row.Name, err = apperr.Name("name", row.Name)
	if err != nil {
		return err
	}
	for _, f := range []struct {
		name     string
		in       *string
		limit    int
		template bool
		// roots are the variables that only this template has.
		roots []string
	}{
		{"description", in.Description, MaxDescription, false, nil},
		{"prompt", in.Prompt, MaxPrompt, true, nil},
		{"titleTemplate", in.TitleTemplate, MaxTitle, true, []string{"values"}},
		{"editorMode", in.EditorMode, maxEditorMode, false, nil},
	} {
		if f.in == nil {
			continue
		}
		if err = apperr.Text(f.name, *f.in, f.limit); err == nil && f.template {
			err = tmpl.Check(f.name, *f.in, f.roots...)
		}
		if err != nil {
			return err
		}
	}
	row.SortName = strings.ToLower(row.Name)
	row.SearchText = strings.ToLower(row.Name + "\n" + row.Description + "\n" + row.Prompt)
	if in.Tags != nil {
		row.Tags, err = cleanTags(in.Tags)
	}
	return err
}

func cleanTags(given []string) ([]string, error) {
	if len(given) > MaxTags {
		return nil, apperr.Limit("tags", "a schedule has at most %d tags", MaxTags)
	}
	tags := make([]string, len(given))
	for i, tag := range given {
		field := fmt.Sprintf("tags.%d", i)
		err := apperr.Text(field, tag, MaxTag)
		if err == nil {
			tags[i], err = apperr.Name(field, tag)
		}
		if err != nil {
			return nil, err
		}
	}
	slices.Sort(tags)
	return slices.Compact(tags), nil
}

func (s *Service) applyTiming(e Edit, now time.Time) error {
	row, in := e.Schedule, e.Input
	old := SpecOf(row)
	if e.Old == nil && in.Trigger == nil {
		return apperr.Invalid("trigger", "is required")
	}
	spec, err := s.merge(old, in.Trigger, in.TimeZone, in.Calendar)
	if err != nil {
		return err
	}
	if at, given := in.StartAt.ValueOK(); given {
		row.StartAt = at
	}
	if at, given := in.EndAt.ValueOK(); given {
		row.EndAt = at
	}
	if row.MaxRuns < 0 {
		return apperr.Invalid("maxRuns", "must not be negative")
	}
	encoded, err := json.Marshal(spec)
	if err != nil {
		return err
	}
	changed := !bytes.Equal(encoded, row.Trigger)
	if spec.Kind != old.Kind || spec.Every != old.Every || spec.Anchor != old.Anchor {
		row.ActivatedAt = now
	}
	if changed && in.Trigger != nil && in.EditorMode == nil {
		row.EditorMode = ""
	}
	row.Trigger, row.EventName = encoded, spec.Event
	t, err := s.compile(spec, row)
	// A schedule may be copied even when it has no tick left.
	if err != nil || !changed || e.Copied {
		return err
	}
	return mustFire(t, spec, row, now)
}

// mustFire refuses a new trigger that has no tick, and names what takes them away.
func mustFire(t *trigger.Trigger, spec trigger.Spec, row *ent.Schedule, now time.Time) error {
	_, fires := t.Next(now)
	switch {
	case row.EndAt != nil && !row.EndAt.After(now):
		return apperr.Invalid("endAt", "is in the past, so the schedule would never fire")
	case fires || spec.Kind == trigger.Event:
		return nil
	case spec.Kind == trigger.Once && !spec.At.After(now):
		return apperr.Invalid("trigger.once", "is in the past, so the schedule would never fire")
	case row.EndAt != nil:
		return apperr.Invalid("endAt", "comes before the first tick, so the schedule would never fire")
	}
	return apperr.Invalid("trigger", "would never fire: its start date or its calendar leaves no tick")
}

func (s *Service) applyTarget(ctx context.Context, tx *db.Tx, e Edit) error {
	row := e.Schedule
	if e.Input.Target != nil || e.Old == nil {
		name, err := s.kinds.Of(e.Input.Target)
		if err != nil {
			return err
		}
		old := e.origin.targetFor(row.OwnerID)
		if e.Old != nil && e.Old.TargetKind == name {
			old = target.RefOf(e.Old)
		}
		if row.State == entschedule.StatePAUSED {
			ctx = target.ForPaused(ctx)
		}
		ref, err := s.kinds[name].Bind(ctx, tx, e.Input.Target, old)
		if err != nil {
			return err
		}
		row.TargetKind = name
		row.TargetID = ref.ID
		row.TargetConfig = ref.Config
		row.TargetSealed = ref.Sealed
		row.TargetMissing = false
		if e.Copied && !e.origin.WithSecrets && len(ref.Sealed) > 0 {
			// It would fail at each tick until its owner has entered secrets of their own.
			row.TargetSealed = nil
			row.State = entschedule.StatePAUSED
		}
	}
	if s.kinds[row.TargetKind].Traits().NeedsPrompt && strings.TrimSpace(row.Prompt) == "" {
		return apperr.Invalid("prompt", "must not be empty: it is what the model is asked")
	}
	return nil
}

func checkPolicy(row *ent.Schedule) error {
	switch {
	case row.MaxRetries < 0:
		return apperr.Invalid("maxRetries", "must not be negative")
	case row.MaxRetries > MaxRetries:
		return apperr.Limit("maxRetries", "a run is retried at most %d times", MaxRetries)
	case row.RetryDelay < 0:
		return apperr.Invalid("retryDelay", "must not be negative")
	case row.RetryDelay > MaxRetryDelay:
		return apperr.Limit("retryDelay", "a retry waits at most 24 hours")
	case row.Timeout <= 0:
		return apperr.Invalid("timeout", "must be above zero")
	case row.Timeout > MaxTimeout:
		return apperr.Limit("timeout", "an attempt takes at most 24 hours")
	case row.DeadLetterAfter < 0:
		return apperr.Invalid("deadLetterAfter", "must not be negative")
	case row.MaxTokensPerRun < 0:
		return apperr.Invalid("maxTokensPerRun", "must not be negative")
	}
	return nil
}
