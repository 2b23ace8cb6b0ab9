package cli

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/samber/lo"

	"belfry/internal/apperr"
	"belfry/internal/client"
	"belfry/internal/device"
	"belfry/internal/manifest/importer"
)

type importCommands struct {
	Crontab crontabCommand `cmd:"" help:"Make a script and a paused schedule of each job of a crontab."`
	N8N     n8nCommand     `cmd:"" name:"n8n" help:"Make a paused schedule of each timed trigger of a workflow export."`
}

type importing struct {
	applying
	File string `arg:"" optional:"" default:"-" help:"The file; by default standard input."`
	TZ   string `name:"tz" help:"The zone of the jobs that name none."`
	YAML bool   `name:"yaml" help:"Print a file for belfry apply, and call no server."`
}

func (c importing) run(ctx context.Context, console *Console, convert func(source string) (*importer.Result, error)) error {
	source, err := console.readText(c.File, c.Encoding)
	if err != nil {
		return err
	}
	result, err := convert(source)
	if err != nil {
		return apperr.Under(c.File, err)
	}
	for _, note := range result.Notes {
		console.note("%s", strings.TrimPrefix(note.Where+": "+note.Message, ": "))
	}
	if err := c.printOrApply(ctx, console, result); err != nil {
		return err
	}
	if slices.ContainsFunc(result.Notes, func(note importer.Note) bool { return note.Skipped }) {
		return unwell("some jobs were not carried over; they are listed above")
	}
	return nil
}

func (c importing) printOrApply(ctx context.Context, console *Console, result *importer.Result) error {
	yaml, err := manifestFormat().Write(result.Document)
	if err != nil {
		return err
	}
	if c.YAML {
		_, err := io.WriteString(console.Out, yaml)
		return err
	}
	changes, err := c.apply(ctx, console, client.Vars{"yaml": yaml, "fileName": "import", "createOnly": true})
	if err != nil {
		return err
	}
	return c.print(console, client.Vars{"changes": changes, "notes": result.Notes}, func() error { return c.report(console, changes) })
}

type crontabCommand struct {
	importing
	System      bool   `help:"Each line names a user, as in /etc/crontab."`
	Pool        string `help:"The pool on which the scripts run; by default that of serve --runner."`
	MailChannel string `help:"The channel for MAILTO; by default the first mail channel."`
}

func (c crontabCommand) Run(ctx context.Context, console *Console) error {
	return c.run(ctx, console, func(source string) (_ *importer.Result, err error) {
		if c.MailChannel == "" && !c.YAML && strings.Contains(source, "MAILTO") {
			c.MailChannel, err = c.firstMailChannel(ctx, console)
			if err != nil {
				return nil, err
			}
		}
		if c.Pool == "" && !c.YAML {
			pools, _ := client.Get[[]struct{ Name string }](ctx, console.api(), `{ pools { name } }`, nil) // applying says what is wrong
			c.Pool = lo.Ternary(slices.Contains(pools, struct{ Name string }{device.LocalPool}), device.LocalPool, "")
		}
		options := importer.CrontabOptions{TimeZone: c.TZ, System: c.System, Pool: c.Pool, MailChannel: c.MailChannel}
		result := importer.Crontab(source, options)
		if c.Pool == "" && len(result.Document["schedules"]) > 0 {
			result.Notes = append(result.Notes, importer.Note{Message: fmt.Sprintf(
				"No pool is given, so these schedules cannot run until they have a pool or a scheduler user; "+
					"--pool names one, such as %q for a server with --runner.", device.LocalPool)})
		}
		return result, nil
	})
}

func (c crontabCommand) firstMailChannel(ctx context.Context, console *Console) (string, error) {
	channels, err := client.Get[[]struct{ Name, Kind string }](ctx, console.api(), `{ channels { name kind } }`, nil)
	for _, channel := range channels {
		if channel.Kind == "EMAIL" {
			return channel.Name, nil
		}
	}
	return "", err
}

type n8nCommand struct {
	importing
	Flow  string `xor:"target" help:"The flow that the schedules run. With no target, each workflow gets a script to fill in."`
	Agent string `xor:"target" help:"The agent that the schedules run."`
	URL   string `xor:"target" name:"url" help:"An address that the schedules call, such as the workflow's webhook."`
}

func (c n8nCommand) Run(ctx context.Context, console *Console) error {
	options := importer.N8NOptions{TimeZone: c.TZ}
	switch {
	case c.Flow != "":
		options.Target = client.Vars{"flow": c.Flow}
	case c.Agent != "":
		options.Target = client.Vars{"agent": c.Agent}
	case c.URL != "":
		options.Target = client.Vars{"handler": client.Vars{"name": "http", "config": client.Vars{"url": c.URL}}}
	}
	return c.run(ctx, console, func(source string) (*importer.Result, error) { return importer.N8N(source, options) })
}
