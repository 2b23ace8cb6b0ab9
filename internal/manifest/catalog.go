package manifest

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"belfry/internal/apperr"
	"belfry/internal/client"
)

// catalog gives each thing that the viewer may read a label that is unique in its kind: its name,
// followed by " #2" and so on where things share one.
type catalog struct {
	labels map[string]string
	ids    map[labelKey]string
}

// labelKey finds a thing by what a file calls it.
type labelKey struct{ kind, label string }

func newCatalog() *catalog {
	return &catalog{labels: map[string]string{}, ids: map[labelKey]string{}}
}

type named struct{ ID, Name, ProviderName, ParentID string }

// addAll labels things in their order, so that the first keeps the plain name.
func (c *catalog) addAll(kind string, things []named) {
	var later []named
	for _, t := range things {
		if _, taken := c.ids[labelKey{kind, t.Name}]; taken {
			later = append(later, t)
		} else {
			c.add(kind, t.Name, t.ID)
		}
	}
	last := map[string]int{}
	for _, t := range later {
		label := t.Name
		for c.ids[labelKey{kind, label}] != "" {
			last[t.Name]++
			label = fmt.Sprintf("%s #%d", t.Name, last[t.Name]+1)
		}
		c.add(kind, label, t.ID)
	}
}

func (c *catalog) add(kind, label, id string) {
	c.labels[id] = label
	c.ids[labelKey{kind, label}] = id
}

// label falls back on the id, for a thing that is gone or that the viewer may not read.
func (c *catalog) label(id string) string { return cmp.Or(c.labels[id], id) }

var idPattern = regexp.MustCompile(`^[a-z]{3}_[0-9a-z]{26}$`)

func (c *catalog) id(kind, label, path string) (string, error) {
	if id, ok := c.ids[labelKey{kind, label}]; ok {
		return id, nil
	}
	if label == "" || idPattern.MatchString(label) {
		return label, nil
	}
	var known []string
	for key := range c.ids {
		if key.kind == kind {
			known = append(known, key.label)
		}
	}
	slices.Sort(known)
	if len(known) == 0 {
		return "", apperr.Invalid(path, "there is no %s called %q", kind, label)
	}
	return "", apperr.Invalid(path, "there is no %s called %q; there are %s", kind, label, strings.Join(known[:min(len(known), 10)], ", "))
}

// resources holds, for each kind that a manifest names but does not define, the query that lists it.
var resources = map[string]string{
	"model": "models { id name providerName }", "folder": "scriptFolders { id name parentId }",
	"database": "databases { id name }", "knowledgeBase": "knowledgeBases { id name }", "mcpServer": "mcpServers { id name }",
	"channel": "channels { id name }", "pool": "pools { id name }",
	"runAsUser": "runAsUsers { id name }", "schedulerUser": "schedulerUsers { id name }",
	"provider": "providers { id name }", "group": "groups { id name }", "orgUnit": "orgUnits { id name }", "variable": "variables { id name }",
}

func (c *catalog) addResources(ctx context.Context, api client.API) error {
	for kind, query := range resources {
		things, err := client.Get[[]named](ctx, api, "{ "+query+" }", nil)
		if err != nil && !apperr.Is(err, apperr.CodeForbidden) {
			return fmt.Errorf("listing each %s: %w", kind, err)
		}
		slices.SortFunc(things, func(a, b named) int { return cmp.Compare(a.ID, b.ID) })
		switch kind {
		case "model":
			c.addModels(things)
		case "folder":
			c.addAll(kind, withPaths(things))
		default:
			c.addAll(kind, things)
		}
	}
	return nil
}

// addModels lets every model be named as provider/name. One whose name no other has is labelled by the name alone.
func (c *catalog) addModels(models []named) {
	count := map[string]int{}
	for _, m := range models {
		count[m.Name]++
	}
	long := slices.Clone(models)
	for i, m := range models {
		long[i].Name = m.ProviderName + "/" + m.Name
	}
	c.addAll("model", long)
	for _, m := range models {
		if count[m.Name] == 1 && c.ids[labelKey{"model", m.Name}] == "" {
			c.add("model", m.Name, m.ID)
		}
	}
}

func withPaths(folders []named) []named {
	byID := map[string]named{}
	for _, f := range folders {
		byID[f.ID] = f
	}
	for i, f := range folders {
		for parent, ok := byID[f.ParentID]; ok; parent, ok = byID[parent.ParentID] {
			folders[i].Name = parent.Name + "/" + folders[i].Name
		}
	}
	return folders
}

// ensureFolder returns the id of a path of script folders, and makes what is missing of it.
func (c *catalog) ensureFolder(ctx context.Context, api client.API, path string) (string, error) {
	if id, err := c.id("folder", path, ""); err == nil {
		return id, nil
	}
	input := client.Vars{"name": path}
	if i := strings.LastIndex(path, "/"); i > 0 {
		parent, err := c.ensureFolder(ctx, api, path[:i])
		if err != nil {
			return "", err
		}
		input = client.Vars{"name": path[i+1:], "parentId": parent}
	}
	const create = `mutation($input: CreateScriptFolderInput!) { createScriptFolder(input: $input) { id } }`
	folder, err := client.Get[named](ctx, api, create, client.Vars{"input": input})
	c.add("folder", path, folder.ID)
	return folder.ID, err
}
