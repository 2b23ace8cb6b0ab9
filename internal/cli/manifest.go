package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/samber/lo"

	"belfry/graph"
	"belfry/graph/exec"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/client"
	"belfry/internal/device"
	"belfry/internal/handler"
	"belfry/internal/manifest"
	"belfry/internal/manifest/importer"
	"belfry/internal/source/charset"
)

func manifestFormat() *manifest.Format {
	return manifest.NewFormat(exec.NewExecutableSchema(exec.Config{}).Schema(), handler.Mask)
}

type exportCommand struct {
	All          bool `help:"Take in other people's things too, where you may edit them."`
	Installation bool `help:"Take in everything, with providers, models, channels, alert routes, databases, MCP servers, pools, groups, variables and grants."`
}

func (c exportCommand) Run(ctx context.Context, console *Console) error {
	yaml, err := client.Get[string](ctx, console.api(), `query($all: Boolean!, $installation: Boolean!) { exportManifest(all: $all, installation: $installation) }`,
		client.Vars{"all": c.All, "installation": c.Installation})
	if err == nil {
		_, err = io.WriteString(console.Out, yaml)
	}
	return err
}

// readText reads a file, or standard input for -.
func (c *Console) readText(path, encoding string) (string, error) {
	in := c.In
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return "", err
		}
		defer func() { _ = file.Close() }()
		in = file
	}
	decoded, err := charset.Reader(in, encoding)
	if err != nil {
		return "", err
	}
	text, err := io.ReadAll(io.LimitReader(decoded, graph.MaxRequest+1))
	if len(text) > graph.MaxRequest {
		return "", apperr.Limit(path, "a file has at most %d MiB", graph.MaxRequest>>20)
	}
	return string(text), apperr.Under(path, charset.Explain(err))
}

type applying struct {
	format
	DryRun   bool   `help:"Show what would change, and change nothing."`
	Encoding string `help:"The file's encoding, such as windows-1252; by default UTF-8."`
}

func (c applying) apply(ctx context.Context, console *Console, input client.Vars) ([]api.ManifestChange, error) {
	input["dryRun"] = c.DryRun
	return client.Get[[]api.ManifestChange](ctx, console.api(),
		`mutation($input: ApplyManifestInput!) { applyManifest(input: $input) { kind name action diff warnings } }`, client.Vars{"input": input})
}

func (c applying) report(console *Console, changes []api.ManifestChange) error {
	var lines []string
	counts := map[api.ManifestAction]int{}
	for _, change := range changes {
		for _, warning := range change.Warnings {
			console.note("%s %s: %s", change.Kind, change.Name, warning)
		}
		if counts[change.Action]++; change.Action == api.ManifestActionKeep {
			continue
		}
		if lines = append(lines, fmt.Sprintf("%s %s %s", word(string(change.Action)), change.Kind, change.Name)); c.DryRun {
			lines = append(lines, change.Diff)
		}
	}
	summary := fmt.Sprintf("%d created, %d updated, %d deleted, %d unchanged",
		counts[api.ManifestActionCreate], counts[api.ManifestActionUpdate], counts[api.ManifestActionDelete], counts[api.ManifestActionKeep])
	if c.DryRun {
		summary += " (a dry run: nothing was changed)"
	}
	return console.say(append(lines, summary)...)
}

type applyCommand struct {
	applying
	File        []string `short:"f" required:"" sep:"none" help:"A file, or a folder of .yaml and .yml files; - is standard input. Repeat it to read several as one."`
	Prune       bool     `help:"Delete what an export would hold and the file does not."`
	All         bool     `help:"Also match, and prune, other people's things that you may edit."`
	FailOnDrift bool     `help:"A dry run that exits with 6 when anything would change."`
}

func (c applyCommand) Run(ctx context.Context, console *Console) error {
	c.DryRun = c.DryRun || c.FailOnDrift
	paths, err := yamlFiles(c.File)
	if err != nil {
		return err
	}
	files, secrets := make([]api.ManifestFileInput, len(paths)), map[string]string{}
	for i, path := range paths {
		files[i].FileName = path
		if files[i].Yaml, err = console.readText(path, c.Encoding); err != nil {
			return err
		}
		for _, name := range manifest.SecretNames(files[i].Yaml) {
			if value := console.getenv(name); value != "" {
				secrets[name] = value
			}
		}
	}
	changes, err := c.apply(ctx, console, client.Vars{
		"yaml": files[0].Yaml, "fileName": files[0].FileName, "more": files[1:], "secrets": secrets, "prune": c.Prune, "all": c.All,
	})
	if err != nil {
		return err
	}
	err = c.print(console, changes, func() error { return c.report(console, changes) })
	if err == nil && c.FailOnDrift && slices.ContainsFunc(changes, func(change api.ManifestChange) bool { return change.Action != api.ManifestActionKeep }) {
		return unwell("the installation differs from the files")
	}
	return err
}

// yamlFiles puts the YAML files below each folder in its place, and leaves out hidden ones and repeats.
func yamlFiles(paths []string) (files []string, err error) {
	for _, root := range paths {
		found := []string{root}
		if info, err := os.Stat(root); err == nil && info.IsDir() {
			found = nil
			err := fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
				switch hidden := path != "." && err == nil && strings.HasPrefix(entry.Name(), "."); {
				case hidden && entry.IsDir():
					return fs.SkipDir
				case err == nil && !hidden && !entry.IsDir() && slices.Contains([]string{".yaml", ".yml"}, strings.ToLower(filepath.Ext(path))):
					found = append(found, filepath.Join(root, path))
				}
				return err
			})
			if err != nil || found == nil {
				return nil, cmp.Or(err, apperr.Invalid(root, "the folder has no .yaml or .yml file"))
			}
		}
		for _, file := range found {
			if file = filepath.Clean(file); !slices.Contains(files, file) {
				files = append(files, file)
			}
		}
	}
	return files, nil
}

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
	var skipped error
	for _, note := range result.Notes {
		if console.note("%s", strings.TrimPrefix(note.Where+": "+note.Message, ": ")); note.Skipped {
			skipped = unwell("some jobs were not carried over; they are listed above")
		}
	}
	yaml, err := manifestFormat().Write(result.Document)
	if err != nil || c.YAML {
		_, writeErr := io.WriteString(console.Out, yaml)
		return cmp.Or(err, writeErr, skipped)
	}
	changes, err := c.apply(ctx, console, client.Vars{"yaml": yaml, "fileName": "import", "createOnly": true})
	if err != nil {
		return err
	}
	return cmp.Or(c.print(console, client.Vars{"changes": changes, "notes": result.Notes}, func() error { return c.report(console, changes) }), skipped)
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
			if c.MailChannel, err = c.firstMailChannel(ctx, console); err != nil {
				return nil, err
			}
		}
		if c.Pool == "" && !c.YAML {
			pools, _ := client.Get[[]struct{ Name string }](ctx, console.api(), `{ pools { name } }`, nil) // applying says what is wrong
			c.Pool = lo.Ternary(slices.Contains(pools, struct{ Name string }{device.LocalPool}), device.LocalPool, "")
		}
		return importer.Crontab(source, importer.CrontabOptions{TimeZone: c.TZ, System: c.System, Pool: c.Pool, MailChannel: c.MailChannel}), nil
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
