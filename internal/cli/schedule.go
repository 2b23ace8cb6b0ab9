package cli

import (
	"context"
	"fmt"
	"strings"

	"belfry/internal/api"
	"belfry/internal/client"
)

type scheduleCommands struct {
	List   scheduleListCommand   `cmd:"" help:"List schedules, by name."`
	Show   scheduleShowCommand   `cmd:"" help:"Show a schedule."`
	Pause  schedulePauseCommand  `cmd:"" help:"Pause a schedule."`
	Resume scheduleResumeCommand `cmd:"" help:"Resume a paused or dead-letter schedule."`
	Run    scheduleRunCommand    `cmd:"" help:"Run a schedule now."`
}

type scheduleListCommand struct {
	format
	Search string   `help:"Only those with this text in the name, description or prompt."`
	State  []string `enum:"active,paused,dead-letter,ended" help:"Only those in one of these states: ${enum}."`
	Tag    string   `help:"Only those with this tag."`
	Limit  uint32   `help:"The most rows; by default all."`
}

func (c scheduleListCommand) Run(ctx context.Context, console *Console) error {
	filter := client.Vars{"search": c.Search, "states": enums(c.State), "tag": api.NilIfZero(c.Tag)}
	schedules, err := client.Schedules(ctx, console.api(), filter, int(c.Limit), console.rowsSoFar)
	if err != nil {
		return err
	}
	return c.print(console, schedules, func() error {
		rows := [][]string{{"ID", "NAME", "STATE", "WHEN", "NEXT", "LAST"}}
		for _, s := range schedules {
			rows = append(rows, []string{s.ID, s.Name, word(s.State), s.Summary, moment(s.NextRunAt), lastStatus(&s)})
		}
		return console.table(rows...)
	})
}

func lastStatus(s *client.Schedule) string {
	if s.LastRun == nil {
		return ""
	}
	return word(s.LastRun.Status)
}

type oneSchedule struct {
	format
	Schedule string `arg:"" help:"Its name or id."`
}

func (c oneSchedule) show(console *Console, s *client.Schedule, err error) error {
	if err != nil {
		return err
	}
	return c.print(console, s, func() error {
		rows := [][]string{
			{"Id", s.ID}, {"Name", s.Name}, {"State", word(s.State)}, {"When", s.Summary}, {"Next", moment(s.NextRunAt)}, {"Last", lastStatus(s)},
			{"Target", word(s.Target.Kind) + " " + api.Or(s.Target.Name, s.Target.ID)}, {"Prompt", s.Prompt}, {"Tags", strings.Join(s.Tags, ", ")},
			{"Runs", fmt.Sprintf("%d, of which %d failed", s.RunCount, s.FailureCount)},
		}
		for _, problem := range s.Problems {
			rows = append(rows, []string{"Problem", problem.Reason})
		}
		return console.table(rows...)
	})
}

type (
	scheduleShowCommand   struct{ oneSchedule }
	schedulePauseCommand  struct{ oneSchedule }
	scheduleResumeCommand struct{ oneSchedule }
	scheduleRunCommand    struct {
		oneSchedule
		Wait bool `help:"Wait for the end, print the result, and exit with 6 unless it completed."`
	}
)

func (c scheduleShowCommand) Run(ctx context.Context, console *Console) error {
	s, err := client.FindSchedule(ctx, console.api(), c.Schedule)
	return c.show(console, s, err)
}

func (c schedulePauseCommand) Run(ctx context.Context, console *Console) error {
	s, err := client.SetPaused(ctx, console.api(), c.Schedule, true)
	return c.show(console, s, err)
}

func (c scheduleResumeCommand) Run(ctx context.Context, console *Console) error {
	s, err := client.SetPaused(ctx, console.api(), c.Schedule, false)
	return c.show(console, s, err)
}

func (c scheduleRunCommand) Run(ctx context.Context, console *Console) error {
	r, err := client.RunNow(ctx, console.api(), c.Schedule)
	if err != nil {
		return err
	}
	if !c.Wait {
		return c.print(console, r, func() error { return console.say(r.ID) })
	}
	console.note("Waiting for %s…", r.ID)
	err = client.Poll(ctx, func() (done bool, err error) {
		r, err = client.GetRun(ctx, console.api(), r.ID)
		return err == nil && r.FinishedAt != nil, err
	})
	if err != nil {
		return err
	}
	if err := c.print(console, r, func() error { return console.say(api.Or(r.Result, "")) }); err != nil {
		return err
	}
	return verdict(&r.RunSummary)
}
