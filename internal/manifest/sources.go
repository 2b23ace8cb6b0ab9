package manifest

import (
	"slices"

	"github.com/samber/lo"
	"go.yaml.in/yaml/v3"

	"belfry/internal/api"
)

// sourcePath returns the path in {file: PATH}, or nothing for any other value.
func sourcePath(node *yaml.Node) string {
	if node.Kind != yaml.MappingNode || len(node.Content) != 2 || node.Content[0].Value != "file" || node.Content[1].Kind != yaml.ScalarNode {
		return ""
	}
	return node.Content[1].Value
}

// source returns the text of a script that is kept in a file. The client has sent it; the server opens no file.
func (r *reader) source(node *yaml.Node, path string) (string, error) {
	wanted := sourcePath(node)
	sent, found := lo.Find(r.sources, func(s *api.ManifestSourceInput) bool { return s.FileName == r.fileName && s.Path == wanted })
	if !found {
		return "", invalid(node, path, "needs the file %s, which belfry apply sends along", wanted)
	}
	r.bytes += len(sent.Content)
	return sent.Content, nil
}

// SourcePaths returns the files that a manifest's scripts name as their source.
// For a manifest that cannot be read it returns what it has found; applying it says why.
func SourcePaths(manifest string) []string {
	r := &reader{}
	member := func(node *yaml.Node, key string) *yaml.Node {
		pairs, _ := r.pairs(node, "", 0)
		at := slices.IndexFunc(pairs, func(p pair) bool { return p.key.Value == key })
		if at < 0 {
			return &yaml.Node{}
		}
		return pairs[at].value
	}
	var paths []string
	roots, _ := documents(manifest)
	for _, root := range roots {
		for _, script := range member(root, "scripts").Content {
			paths = append(paths, sourcePath(member(script, "source")))
		}
	}
	return lo.Uniq(lo.Compact(paths))
}
