package schedule

import (
	"context"
	"reflect"

	"github.com/99designs/gqlgen/graphql"

	"belfry/ent"
	entschedule "belfry/ent/schedule"
	"belfry/internal/api"
	"belfry/internal/target"
	"belfry/internal/trigger"
)

// Definition returns the input that would create a schedule again, with defaults spelled out and no secrets.
func (s *Service) Definition(ctx context.Context, c *ent.Client, row *ent.Schedule) (*api.CreateScheduleInput, error) {
	row = new(*row)
	spec := SpecOf(row)
	runs, err := s.kinds[row.TargetKind].Traits().Input(target.RefOf(row))
	if err != nil {
		return nil, err
	}
	in := &api.CreateScheduleInput{
		Name: row.Name, Description: &row.Description, Prompt: &row.Prompt, TitleTemplate: &row.TitleTemplate,
		Tags: append([]string{}, row.Tags...), Trigger: triggerInput(spec), TimeZone: new(ZoneName(spec)), EditorMode: &row.EditorMode,
		Calendar: &api.CalendarInput{SkipDates: spec.SkipDates, HolidayCountry: api.NilIfZero(spec.HolidayCountry), Jitter: &spec.Jitter},
		Target:   runs, StartAt: row.StartAt, EndAt: row.EndAt, MaxRuns: &row.MaxRuns, Paused: new(row.State == entschedule.StatePAUSED),
		Policy: &api.PolicyInput{
			Overlap: &row.Overlap, CatchUp: &row.CatchUp, MaxRetries: &row.MaxRetries, RetryDelay: &row.RetryDelay,
			Timeout: &row.Timeout, DeadLetterAfter: &row.DeadLetterAfter, AutoResume: &row.AutoResume, MaxTokensPerRun: &row.MaxTokensPerRun,
		},
	}
	for _, x := range s.extensions {
		if x.Describe != nil {
			if err := x.Describe(ctx, c, row, in); err != nil {
				return nil, err
			}
		}
	}
	return in, nil
}

// AsUpdate returns the edit that gives a schedule this definition. It copies the fields by name,
// since other subjects add theirs to both inputs.
func AsUpdate(in *api.CreateScheduleInput) *api.UpdateScheduleInput {
	update := &api.UpdateScheduleInput{Name: &in.Name, StartAt: graphql.OmittableOf(in.StartAt), EndAt: graphql.OmittableOf(in.EndAt)}
	to := reflect.ValueOf(update).Elem()
	for field, value := range reflect.ValueOf(in).Elem().Fields() {
		if same := to.FieldByName(field.Name); same.IsValid() && same.Type() == field.Type {
			same.Set(value)
		}
	}
	return update
}

func triggerInput(spec trigger.Spec) *api.TriggerInput {
	in := &api.TriggerInput{}
	switch spec.Kind {
	case trigger.Cron:
		in.Cron = &api.CronTriggerInput{Expression: spec.Expression, TimeZone: ZoneName(spec)}
	case trigger.Interval:
		in.Interval = &api.IntervalTriggerInput{Every: spec.Every, Anchor: api.NilIfZero(api.IntervalAnchor(spec.Anchor))}
	case trigger.Once:
		in.Once = &spec.At
	case trigger.Event:
		in.Event = &api.EventTriggerInput{Name: spec.Event}
	case trigger.BusinessDay:
		in.BusinessDay = &api.BusinessDayTriggerInput{Nth: spec.Nth, Time: spec.TimeOfDay, TimeZone: ZoneName(spec)}
	}
	return in
}

// ZoneName is the name of a trigger's zone.
func ZoneName(spec trigger.Spec) string {
	if spec.TimeZone == "" {
		return "UTC"
	}
	return spec.TimeZone
}

// TriggerOf is a schedule's trigger as the API shows it.
func TriggerOf(row *ent.Schedule) *api.Trigger {
	spec := SpecOf(row)
	if spec.Kind == "" {
		spec.Kind = trigger.Cron
	}
	return &api.Trigger{
		Kind: api.TriggerKind(spec.Kind), Expression: api.NilIfZero(spec.Expression), Every: api.NilIfZero(spec.Every),
		Anchor: api.NilIfZero(api.IntervalAnchor(spec.Anchor)), At: api.NilIfZero(spec.At), Event: api.NilIfZero(spec.Event),
		Nth: api.NilIfZero(spec.Nth), Time: api.NilIfZero(spec.TimeOfDay),
	}
}

// CalendarOf is a schedule's calendar as the API shows it.
func CalendarOf(row *ent.Schedule) *api.Calendar {
	spec := SpecOf(row)
	return &api.Calendar{SkipDates: spec.SkipDates, HolidayCountry: api.NilIfZero(spec.HolidayCountry), Jitter: spec.Jitter}
}

// PolicyOf is a schedule's policy as the API shows it.
func PolicyOf(row *ent.Schedule) *api.Policy {
	return &api.Policy{
		Overlap: row.Overlap, CatchUp: row.CatchUp, MaxRetries: row.MaxRetries, RetryDelay: row.RetryDelay, Timeout: row.Timeout,
		DeadLetterAfter: row.DeadLetterAfter, AutoResume: row.AutoResume, MaxTokensPerRun: row.MaxTokensPerRun, MaxCostPerRun: row.MaxCostPerRun,
		MaxTokensPerMonth: row.MaxTokensPerMonth, MaxCostPerMonth: row.MaxCostPerMonth,
	}
}
