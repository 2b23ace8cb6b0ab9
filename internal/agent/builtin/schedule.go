package builtin

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/samber/lo"

	entrun "belfry/ent/run"
	entschedule "belfry/ent/schedule"
	"belfry/ent/step"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/db"
	"belfry/internal/i18n"
	"belfry/internal/llm/tool"
	"belfry/internal/private"
	"belfry/internal/run"
	"belfry/internal/schedule"
	"belfry/internal/target"
	"belfry/internal/tmpl"
)

// maxByAgents is how many schedules agents may make for one owner. One that has ended counts until it
// is a day old, or a chain of schedules that each run once and make the next would have no bound.
const maxByAgents = 20

const scheduleSchema = `{"type":"object","properties":{
"prompt":{"type":"string","description":"What you will be asked at each run."},
"name":{"type":"string"},
"cron":{"type":"string","description":"Five fields. Give one of cron, once, every and event."},
	"every":{"type":"string","description":"An interval from now, such as 90m or 36h; at least a minute."},
	"event":{"type":"string","description":"The name of an event to wait for, such as order.created."},
"once":{"type":"string","description":"One time, in RFC 3339."},
"time_zone":{"type":"string","description":"An IANA zone; by default this schedule's."},
"run_now":{"type":"boolean","description":"Also runs it at once."}
},"required":["prompt"]}`

type scheduleArguments struct {
	Prompt, Name, Cron, Once, Every, Event string
	TimeZone                               string `json:"time_zone"`
	RunNow                                 bool   `json:"run_now"`
}

// Scheduler offers schedule_create.
type Scheduler struct {
	Schedules *schedule.Service
	Runs      *run.Service
}

// Offer implements tool.Source.
func (s Scheduler) Offer(_ context.Context, job *tool.Job) (tool.Offer, error) {
	if !job.Agent.ScheduleCreate {
		return tool.Offer{}, nil
	}
	create := tool.New("schedule_create", "Creates a schedule on which you work a prompt.", scheduleSchema,
		func(ctx context.Context, key string, args scheduleArguments) (string, error) {
			in, err := definition(job, args)
			if err != nil {
				return "", err
			}
			// The schedule commits with a step of its own, so that a takeover makes no second one.
			entry := target.Entry{Key: key + "/schedule", Kind: "schedule", Acts: true, Name: tmpl.OneLine(in.Name, 100)}
			text, err := target.StepThen(ctx, job.Attempt, entry,
				func(context.Context) (string, error) { return "Created the schedule " + in.Name, nil },
				func(ctx context.Context, tx *db.Tx, _ string) error { return s.create(ctx, tx, job, in, args.RunNow) })
			if err == nil {
				return text, nil
			}
			if markErr := job.Attempt.Mark(ctx, entry, step.StatusFAILED, i18n.Of(err)); markErr != nil {
				return "", markErr
			}
			return "", err
		})
	create.Acts = true
	return tool.Offer{Tools: []tool.Tool{create}}, nil
}

// definition builds the new schedule. It gets the autonomy and the budgets of the schedule that creates it.
func definition(job *tool.Job, args scheduleArguments) (*api.CreateScheduleInput, error) {
	parent := job.Attempt.Schedule
	zone := cmp.Or(args.TimeZone, target.Zone(parent).String())
	in := &api.CreateScheduleInput{
		Name:   cmp.Or(strings.TrimSpace(args.Name), tmpl.OneLine("Scheduled: "+args.Prompt, 100)),
		Prompt: &args.Prompt, TimeZone: &zone,
		Trigger: &api.TriggerInput{}, Target: &api.TargetInput{AgentID: &job.Agent.ID},
		Autonomy: &parent.Autonomy, ConversationMode: new(entschedule.ConversationModePER_RUN),
		Policy: &api.PolicyInput{
			MaxTokensPerRun: &parent.MaxTokensPerRun, MaxCostPerRun: &parent.MaxCostPerRun,
			MaxTokensPerMonth: &parent.MaxTokensPerMonth, MaxCostPerMonth: &parent.MaxCostPerMonth,
		},
	}
	switch {
	// Whoever steers the model could otherwise have the owner's variables read out.
	case len(tmpl.Below("vars", args.Prompt)) > 0:
		return nil, errors.New("the prompt may not name a variable with {{vars.…}}")
	case len(lo.Compact([]string{args.Cron, args.Once, args.Every, args.Event})) != 1:
		return nil, errors.New("give one of cron, once, every and event")
	case args.Event != "":
		in.Trigger.Event = &api.EventTriggerInput{Name: args.Event}
		return in, nil
	case args.Every != "":
		every, err := time.ParseDuration(args.Every)
		if err != nil || every < time.Minute {
			return nil, errors.New("every must be a minute or more, written like 90m or 36h")
		}
		in.Trigger.Interval = &api.IntervalTriggerInput{Every: every, Anchor: new(api.IntervalAnchorActivation)}
		return in, nil
	case len(strings.Fields(args.Cron)) > 5:
		return nil, errors.New("cron takes five fields")
	case args.Cron != "":
		in.Trigger.Cron = &api.CronTriggerInput{Expression: args.Cron, TimeZone: zone}
		return in, nil
	}
	at, err := time.Parse(time.RFC3339, args.Once)
	if err != nil {
		return nil, errors.New("once must be a time such as 2027-03-01T09:00:00+01:00")
	}
	in.Trigger.Once = &at
	return in, nil
}

func (s Scheduler) create(ctx context.Context, tx *db.Tx, job *tool.Job, in *api.CreateScheduleInput, runNow bool) error {
	owner, err := access.User(ctx)
	if err != nil {
		return err
	}
	if err := tx.LockName(ctx, "schedules by agents for "+owner.ID); err != nil {
		return err
	}
	stillCounts := entschedule.Or(entschedule.StateNEQ(entschedule.StateENDED), entschedule.CreatedAtGT(time.Now().Add(-24*time.Hour)))
	made, err := tx.Schedule.Query().
		Where(entschedule.OwnerID(owner.ID), entschedule.SourceEQ(entschedule.SourceAGENT), stillCounts).
		Count(ctx)
	if err != nil {
		return err
	}
	if made >= maxByAgents {
		return i18n.Errorf("agents have made %d schedules for this owner, which is the limit", maxByAgents)
	}
	origin := schedule.Origin{OwnerID: owner.ID, Source: entschedule.SourceAGENT, SourceID: job.Agent.ID}
	row, err := s.Schedules.CreateFor(access.As(ctx, owner), tx, origin, in)
	if err != nil {
		return err
	}
	// If someone other than the owner wrote this run's instructions, the new schedule needs the owner's approval too.
	author, err := steerer(tx.Context(ctx), job)
	if err != nil {
		return err
	}
	if err := schedule.SetSteeredBy(ctx, tx, row.ID, author); err != nil {
		return err
	}
	if !runNow {
		return nil
	}
	_, err = s.Runs.Start(ctx, tx, run.Request{
		ScheduleID: row.ID, Origin: entrun.OriginMANUAL,
		By: entrun.TriggeredByAGENT, ActorID: job.Agent.ID, ActorName: job.Agent.Name,
	})
	return err
}

// steerer is the person other than the owner who wrote what the run was told, if any.
func steerer(ctx context.Context, job *tool.Job) (string, error) {
	if r := job.Attempt.Run; r.Prompt != "" && r.ActorID != job.Attempt.Schedule.OwnerID {
		return r.ActorID, nil
	}
	return private.Editor(ctx, job.Attempt.DB, job.Attempt.Kinds, job.Attempt.Schedule)
}
