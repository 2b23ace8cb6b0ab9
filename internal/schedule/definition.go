package schedule

import (
	"context"
	"encoding/json"
	"time"

	"github.com/99designs/gqlgen/graphql"
	"github.com/samber/lo"

	"belfry/ent"
	entschedule "belfry/ent/schedule"
	"belfry/internal/api"
	"belfry/internal/api/loader"
	"belfry/internal/target"
	"belfry/internal/trigger"
)

// Definition returns the input that would create a schedule again, with defaults spelled out and no secrets.
func (s *Service) Definition(ctx context.Context, c *ent.Client, row *ent.Schedule) (*api.CreateScheduleInput, error) {
	all, err := s.definitions(ctx, c, []*ent.Schedule{row})
	return all[row.ID], err
}

// Input is Definition as a client would send it, for a schedule that the viewer has read.
func (s *Service) Input(ctx context.Context, row *ent.Schedule) (json.RawMessage, error) {
	in, err := loader.Of(ctx, "definitions", row.ID, row, func(ctx context.Context, rows []*ent.Schedule) (map[string]*api.CreateScheduleInput, error) {
		shown := make([]*ent.Schedule, len(rows))
		for i, row := range rows {
			shown[i] = new(*row)
			shown[i].TargetConfig = s.kinds.ShownConfig(row)
		}
		return s.definitions(ctx, s.db.Read, shown)
	})
	if err != nil {
		return nil, err
	}
	fields, _ := api.Plain(in).(map[string]any)
	if len(in.AudienceRows) > 0 {
		fields["audienceRows"] = in.AudienceRows // the first column names a part, so their order counts
	}
	return json.Marshal(fields)
}

func (s *Service) definitions(ctx context.Context, c *ent.Client, rows []*ent.Schedule) (map[string]*api.CreateScheduleInput, error) {
	all := make(map[string]*api.CreateScheduleInput, len(rows))
	for _, row := range rows {
		in, spec := &api.CreateScheduleInput{Policy: &api.PolicyInput{}}, SpecOf(row)
		api.Copy(in, row)
		api.Copy(in.Policy, row)
		in.Key = nil
		in.AfterWindow = api.NilIfZero(row.AfterWindow)
		in.AfterScheduleIds = lo.Ternary(len(row.AfterScheduleIds) > 0, row.AfterScheduleIds, nil)
		if row.AudienceQuery != "" {
			in.Audience = &api.FlowSQLActionInput{DatabaseID: row.AudienceDatabaseID, Query: row.AudienceQuery}
		}
		in.Tags, in.Paused = append([]string{}, row.Tags...), new(row.State == entschedule.StatePAUSED)
		in.Trigger, in.TimeZone = triggerInput(spec), new(ZoneName(spec))
		in.Calendar = &api.CalendarInput{SkipDates: spec.SkipDates, HolidayCountry: api.NilIfZero(spec.HolidayCountry), Jitter: &spec.Jitter}
		var err error
		in.Target, err = s.kinds[row.TargetKind].Traits().Input(target.RefOf(row))
		if err != nil {
			return nil, err
		}
		all[row.ID] = in
	}
	for _, x := range s.extensions {
		if x.Describe != nil {
			if err := x.Describe(ctx, c, rows, all); err != nil {
				return nil, err
			}
		}
	}
	return all, nil
}

// AsUpdate returns the edit that gives a schedule this definition.
func AsUpdate(in *api.CreateScheduleInput) *api.UpdateScheduleInput {
	update := &api.UpdateScheduleInput{StartAt: graphql.OmittableOf(in.StartAt), EndAt: graphql.OmittableOf(in.EndAt)}
	// What a definition leaves out, the schedule is not to have.
	update.Parameters = json.RawMessage("{}")
	update.AudienceRows = json.RawMessage("[]")
	update.Audience = &api.FlowSQLActionInput{}
	update.AfterScheduleIds, update.AfterWindow = []string{}, new(time.Duration)
	api.Copy(update, in)
	if in.Effort != nil {
		update.Effort = graphql.OmittableOf(in.Effort)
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
