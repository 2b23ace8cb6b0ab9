package cli

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"belfry/graph"
	"belfry/graph/exec"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/client"
	"belfry/internal/handler"
	"belfry/internal/manifest"
	"belfry/internal/source/charset"
)

func manifestFormat() *manifest.Format {
	return manifest.NewFormat(exec.NewExecutableSchema(exec.Config{}).Schema(), handler.Mask)
}

type exportCommand struct {
	All          bool `help:"Take in other people's things too, where you may edit them."`
	Installation bool `help:"Take in everything, with providers, models, channels, alert routes, maintenance windows, databases, MCP servers, pools, groups, variables and grants."`
}

func (c exportCommand) Run(ctx context.Context, console *Console) error {
	const query = `query($all: Boolean!, $installation: Boolean!) { exportManifest(all: $all, installation: $installation) }`
	yaml, err := client.Get[string](ctx, console.api(), query, client.Vars{"all": c.All, "installation": c.Installation})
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
	return decodeText(in, path, encoding)
}

func decodeText(in io.Reader, path, encoding string) (string, error) {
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
		counts[change.Action]++
		if change.Action == api.ManifestActionKeep {
			continue
		}
		lines = append(lines, fmt.Sprintf("%s %s %s", word(string(change.Action)), change.Kind, change.Name))
		if c.DryRun {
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
	files := make([]api.ManifestFileInput, len(paths))
	secrets := map[string]string{}
	var sources []api.ManifestSourceInput
	for i, path := range paths {
		files[i].FileName = path
		files[i].Yaml, err = console.readText(path, c.Encoding)
		if err != nil {
			return err
		}
		for _, sourcePath := range manifest.SourcePaths(files[i].Yaml) {
			content, err := readBeside(path, sourcePath, c.Encoding)
			if err != nil {
				return err
			}
			sources = append(sources, api.ManifestSourceInput{FileName: path, Path: sourcePath, Content: content})
		}
		for _, name := range manifest.SecretNames(files[i].Yaml) {
			if value := console.getenv(name); value != "" {
				secrets[name] = value
			}
		}
	}
	changes, err := c.apply(ctx, console, client.Vars{
		"yaml": files[0].Yaml, "fileName": files[0].FileName, "more": files[1:], "secrets": secrets, "sources": sources,
		"prune": c.Prune, "all": c.All,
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

// readBeside reads a file in a manifest's folder or below it. No other can be named, not even through a link,
// since a manifest that someone else wrote could otherwise send this machine's keys to the server.
func readBeside(manifestPath, path, encoding string) (string, error) {
	file, err := os.OpenInRoot(filepath.Dir(manifestPath), filepath.FromSlash(path))
	if err != nil {
		return "", apperr.Invalid(manifestPath, "a script's source must be a file in its folder or below it: %v", err)
	}
	defer func() { _ = file.Close() }()
	return decodeText(file, path, encoding)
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
			if err != nil {
				return nil, err
			}
			if found == nil {
				return nil, apperr.Invalid(root, "the folder has no .yaml or .yml file")
			}
		}
		for _, file := range found {
			file = filepath.Clean(file)
			if !slices.Contains(files, file) {
				files = append(files, file)
			}
		}
	}
	return files, nil
}
