package cli

import (
	"fmt"
	"time"

	"github.com/vektah/gqlparser/v2/formatter"

	"belfry/graph/exec"
	"belfry/internal/apperr"
	"belfry/internal/config/version"
	"belfry/internal/schedule"
	"belfry/internal/trigger"
)

type nextCommand struct {
	format
	Expression string    `arg:"" help:"Five or six fields, or a shorthand such as weekdays."`
	TZ         string    `name:"tz" default:"UTC" help:"An IANA zone."`
	Count      int       `short:"n" default:"5" help:"How many ticks."`
	After      time.Time `help:"The moment to start from, in RFC 3339; by default now."`
}

func (c nextCommand) Run(console *Console) error {
	t, err := trigger.Compile(trigger.Spec{Kind: trigger.Cron, Expression: c.Expression, TimeZone: c.TZ}, trigger.Bounds{})
	if err != nil {
		return err
	}
	if c.Count < 1 || c.Count > schedule.MaxPreview {
		return apperr.Limit("--count", "must be from 1 to %d", schedule.MaxPreview)
	}
	if c.After.IsZero() {
		c.After = time.Now()
	}
	ticks := []time.Time{}
	lines := []string{t.Describe("en")}
	for at, ok := t.Next(c.After); ok && len(ticks) < c.Count; at, ok = t.Next(at) {
		ticks = append(ticks, at.In(t.Location()))
		lines = append(lines, at.In(t.Location()).Format("Mon 2006-01-02 15:04:05 MST"))
	}
	return c.print(console, map[string]any{"description": lines[0], "ticks": ticks}, func() error { return console.say(lines...) })
}

type schemaCommand struct {
	GraphQL bool `name:"graphql" help:"Print the GraphQL schema."`
}

func (c schemaCommand) Run(console *Console) error {
	if c.GraphQL {
		formatter.NewFormatter(console.Out, formatter.WithIndent("  ")).FormatSchema(exec.NewExecutableSchema(exec.Config{}).Schema())
		return nil
	}
	schema, err := manifestFormat().JSONSchema()
	if err != nil {
		return err
	}
	return console.say(string(schema))
}

type versionCommand struct{ format }

func (c versionCommand) Run(console *Console) error {
	return c.print(console, map[string]string{"version": version.String()}, func() error { return console.say("belfry " + version.String()) })
}

type completionCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"One of ${enum}."`
}

// Run prints lines that have the shell ask this binary, which answers when COMP_LINE is set.
func (c completionCommand) Run(console *Console) error {
	const bash = "complete -o default -C belfry belfry"
	return console.say(map[string]string{
		"bash": bash,
		"zsh":  fmt.Sprintln("autoload -U +X bashcompinit && bashcompinit") + bash,
		"fish": "complete -c belfry -a '(env COMP_LINE=(commandline -cp) belfry)'",
	}[c.Shell])
}
