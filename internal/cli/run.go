package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/alecthomas/kong"
	"github.com/samber/lo"

	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/client"
)

type runCommands struct {
	List    runListCommand `cmd:"" help:"List runs, newest first."`
	Show    runShowCommand `cmd:"" help:"Show a run and its result."`
	Logs    runLogsCommand `cmd:"" help:"Print what happened in a run."`
	Restart runManyCommand `cmd:"" help:"Restart failed or cancelled runs."`
	Cancel  runManyCommand `cmd:"" help:"Cancel runs that have not ended."`
}

type runListCommand struct {
	format
	Schedule string   `help:"Only those of the schedule with this name or id."`
	Status   []string `enum:"pending,running,waiting,completed,failed,missed,skipped,cancelled" help:"Only those with one of these: ${enum}."`
	Search   string   `help:"Only those with these words in their result or error."`
	Limit    uint32   `default:"50" help:"The most rows; 0 is all."`
}

func (c runListCommand) Run(ctx context.Context, console *Console) error {
	runs, err := client.Search(ctx, console.api(), c.Schedule, client.Vars{"statuses": enums(c.Status), "search": c.Search}, int(c.Limit), console.rowsSoFar)
	if err != nil {
		return err
	}
	return c.print(console, runs, func() error {
		rows := [][]string{{"ID", "SCHEDULE", "STATUS", "SCHEDULED", "TOOK", "REASON"}}
		for _, r := range runs {
			rows = append(rows, []string{r.ID, r.Schedule.Name, word(r.Status), moment(&r.ScheduledAt), took(&r), reason(&r)})
		}
		return console.table(rows...)
	})
}

type runManyCommand struct {
	IDs      []string      `arg:"" optional:"" name:"id" help:"The runs. Without any, those that the flags pick."`
	Schedule string        `help:"Those of the schedule with this name or id."`
	Reason   string        `help:"Those with this reason code, such as connection_failed."`
	Since    time.Duration `help:"Those that were due within so long, such as 2h."`
}

func (c runManyCommand) Run(ctx context.Context, console *Console, command *kong.Context) error {
	verb := command.Selected().Name
	byFlags := c.Schedule != "" || c.Reason != "" || c.Since > 0
	byID := len(c.IDs) > 0
	if byFlags == byID {
		return apperr.Invalid("", "name the runs, or pick them with --schedule, --reason or --since")
	}
	ids := c.IDs
	if byFlags {
		var err error
		ids, err = c.pick(ctx, console, verb)
		if err != nil {
			return err
		}
	}
	if len(ids) == 0 {
		console.note("No run matches, so there is nothing to %s.", verb)
		return nil
	}
	var refused error
	for _, id := range ids {
		done, err := client.Get[client.RunSummary](ctx, console.api(), "mutation($id: ID!) { "+verb+"Run(id: $id) { id } }", client.Vars{"id": id})
		if err != nil {
			console.note("%s: %v", id, err)
			refused = unwell("some runs were refused; they are listed above")
		} else if err := console.say(done.ID); err != nil {
			return err
		}
	}
	return refused
}

// pick returns the runs that match the flags: failed ones to restart, or unfinished ones to cancel.
func (c runManyCommand) pick(ctx context.Context, console *Console, verb string) ([]string, error) {
	statuses := []string{"PENDING", "RUNNING", "WAITING"}
	if verb == "restart" {
		statuses = []string{"FAILED"}
	}
	filter := client.Vars{"statuses": statuses, "reasonCode": api.NilIfZero(c.Reason), "restarted": false}
	if c.Since > 0 {
		filter["from"] = time.Now().Add(-c.Since)
	}
	runs, err := client.Search(ctx, console.api(), c.Schedule, filter, 0, nil)
	return lo.Map(runs, func(r client.RunSummary, _ int) string { return r.ID }), err
}

func took(r *client.RunSummary) string {
	if r.StartedAt == nil || r.FinishedAt == nil {
		return ""
	}
	return r.FinishedAt.Sub(*r.StartedAt).Round(time.Millisecond).String()
}

func reason(r *client.RunSummary) string { return api.Or(r.Reason, client.Reason{}).Message }

// verdict is the error of a command that waited for a run.
func verdict(r *client.RunSummary) error {
	if r.Status == "COMPLETED" {
		return nil
	}
	return unwell(plain(fmt.Sprintf("the run ended as %s: %s", word(r.Status), reason(r))))
}

type runShowCommand struct {
	format
	ID string `arg:"" help:"The run's id."`
}

func (c runShowCommand) Run(ctx context.Context, console *Console) error {
	r, err := client.GetRun(ctx, console.api(), c.ID)
	if err != nil {
		return err
	}
	return c.print(console, r, func() error {
		rows := [][]string{
			{"Id", r.ID}, {"Schedule", r.Schedule.Name}, {"Status", word(r.Status)}, {"Reason", reason(&r.RunSummary)},
			{"Scheduled", moment(&r.ScheduledAt)}, {"Took", took(&r.RunSummary)}, {"Attempts", strconv.Itoa(r.Attempts)},
		}
		if u := r.Usage; u != nil {
			rows = append(rows, []string{"Usage", fmt.Sprintf("%d tokens in, %d out, cost %.4f", u.InputTokens, u.OutputTokens, u.Cost)})
		}
		for _, d := range r.Deliveries {
			rows = append(rows, []string{"Delivery", d.Destination + ": " + word(d.Status) + " " + api.Or(d.Error, "")})
		}
		if err := console.table(rows...); err != nil {
			return err
		}
		return console.say("", api.Or(r.Result, ""))
	})
}

type runLogsCommand struct {
	ID     string `arg:"" help:"The run's id."`
	Follow bool   `short:"f" help:"Go on until the run ends, and exit with 6 unless it completed."`
	JSON   bool   `help:"Print one JSON object on each line."`
}

func (c runLogsCommand) Run(ctx context.Context, console *Console) error {
	log := &client.Log{API: console.api(), RunID: c.ID}
	return client.Poll(ctx, func() (bool, error) {
		entries, r, err := log.Next(ctx)
		for _, entry := range entries {
			if err := c.write(console, entry); err != nil {
				return !c.Follow, err
			}
		}
		if err != nil || !c.Follow || r.FinishedAt == nil {
			return !c.Follow, err
		}
		return true, verdict(r)
	})
}

func (c runLogsCommand) write(console *Console, entry client.LogEntry) (err error) {
	switch {
	case c.JSON:
		err = json.NewEncoder(console.Out).Encode(entry)
	case !entry.At.IsZero():
		err = console.say(moment(&entry.At) + "  " + entry.Text)
	case entry.Kind == "result":
		err = console.say(entry.Text)
	default:
		_, err = io.WriteString(console.Out, plain(entry.Text))
	}
	return err
}
