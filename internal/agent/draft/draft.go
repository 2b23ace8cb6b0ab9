// Package draft has a model turn a sentence into a schedule, and checks its trigger with the real parser.
package draft

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"belfry/ent"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/llm/inference"
	"belfry/internal/schedule"
	"belfry/internal/tmpl"
	"belfry/internal/trigger"
)

const maxText = 2000

const instructions = `Turn the user's sentence into a schedule. It is now %s in %s.
- name: a short title, in the sentence's language.
- prompt: what to do at each run, in the sentence's language, without the timing.
- Set exactly one of these, and leave the others empty or 0. cron: five fields (minute, hour, day, month, weekday), such as "0 9 * * 1-5".
  everyMinutes: an interval that cron cannot express. once: a single local time, such as "2027-03-01T09:00".
  If the sentence does not say when, leave all three empty.
- timeZone: an IANA zone if the sentence names a place or zone, else empty.`

const schema = `{"type":"object","additionalProperties":false,"required":["name","prompt","cron","everyMinutes","once","timeZone"],"properties":{
"name":{"type":"string"},"prompt":{"type":"string"},"cron":{"type":"string"},"everyMinutes":{"type":"integer","minimum":0,"maximum":5000000},
"once":{"type":"string"},"timeZone":{"type":"string"}}}`

type proposal struct {
	Name, Prompt, Cron, Once, TimeZone string
	EveryMinutes                       int
}

// Service makes drafts.
type Service struct {
	Models    *inference.Service
	Schedules *schedule.Service
}

// Make asks the model, and once more with the parser's objection if it has one.
func (s *Service) Make(ctx context.Context, in api.DraftScheduleInput) (*api.ScheduleDraft, error) {
	if err := access.MayCreate(ctx, ent.TypeSchedule); err != nil {
		return nil, err
	}
	if err := apperr.Text("text", in.Text, maxText); err != nil {
		return nil, err
	}
	if strings.TrimSpace(in.Text) == "" {
		return nil, apperr.Invalid("text", "must not be empty")
	}
	zone, err := trigger.Zone(in.TimeZone)
	if err != nil {
		return nil, apperr.Invalid("timeZone", "is not an IANA zone")
	}
	question := inference.Question{
		ModelID: in.ModelID, Prompt: in.Text, Schema: json.RawMessage(schema),
		System: fmt.Sprintf(instructions, time.Now().In(zone).Format("Monday 2006-01-02 15:04"), zone),
	}
	var objection error
	for range 2 {
		answer, err := s.Models.AskNow(ctx, question)
		if err != nil {
			return nil, err
		}
		var p proposal
		if err := json.Unmarshal(answer.Data, &p); err != nil {
			return nil, err
		}
		if p.Cron == "" && p.Once == "" && p.EveryMinutes == 0 {
			return nil, apperr.Invalid("text", "does not say when; add something like “every weekday at 9:00”")
		}
		made, err := s.check(p, in)
		if err == nil {
			return made, nil
		}
		objection = err
		question.Prompt = fmt.Sprintf("%s\n\nYou proposed %s, which was refused: %v. Correct it.", in.Text, answer.Data, objection)
	}
	return nil, apperr.Invalid("text", "gave no usable schedule (%v); say it another way", objection)
}

func (s *Service) check(p proposal, in api.DraftScheduleInput) (*api.ScheduleDraft, error) {
	made := &api.ScheduleDraft{
		Name:     tmpl.OneLine(cmp.Or(p.Name, in.Text), 100),
		Prompt:   cmp.Or(p.Prompt, in.Text),
		TimeZone: cmp.Or(p.TimeZone, in.TimeZone),
	}
	zone, err := trigger.Zone(made.TimeZone)
	if err != nil {
		return nil, err
	}
	var when api.TriggerInput
	switch {
	case p.Cron != "":
		made.Cron = &p.Cron
		when.Cron = &api.CronTriggerInput{Expression: p.Cron, TimeZone: made.TimeZone}
	case p.EveryMinutes > 0:
		made.Every = new(time.Duration(p.EveryMinutes) * time.Minute)
		when.Interval = &api.IntervalTriggerInput{Every: *made.Every}
	default:
		const local = "2006-01-02T15:04"
		at, err := time.ParseInLocation(local, p.Once[:min(len(p.Once), len(local))], zone)
		if err != nil {
			return nil, apperr.Invalid("once", "is not a time such as 2027-03-01T09:00")
		}
		made.Once = &at
		when.Once = &at
	}
	preview, err := s.Schedules.Preview(schedule.Preview{Trigger: when, TimeZone: &made.TimeZone})
	if err != nil {
		return nil, err
	}
	made.Ticks = preview.Ticks
	if len(made.Ticks) == 0 {
		return nil, apperr.Invalid("", "it would never fire")
	}
	return made, nil
}
