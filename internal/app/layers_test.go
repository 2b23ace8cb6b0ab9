package app_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// layerDepths reads the table of layers in the manual. The top layer has depth 0.
func layerDepths(t *testing.T) map[string]int {
	_, table, found := strings.Cut(readPage(t, "../../docs/architecture.md"), "| Layer | Folders |\n| --- | --- |\n")
	require.True(t, found)
	table, _, _ = strings.Cut(table, "\n\n")
	folder := regexp.MustCompile("`(\\w+)`")
	depths := map[string]int{}
	for depth, row := range strings.Split(table, "\n") {
		for _, match := range folder.FindAllStringSubmatch(row, -1) {
			depths[match[1]] = depth
			assert.DirExists(t, "../"+match[1])
		}
	}
	return depths
}

// importsBelow lists the project's own imports, by the file that has them. Tests are left out.
func importsBelow(t *testing.T, root string) map[string][]string {
	imports := map[string][]string{}
	err := filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		name := strings.TrimPrefix(path, root+"/")
		imports[name] = nil
		for _, spec := range file.Imports {
			own, isOwn := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), "belfry/")
			if isOwn {
				imports[name] = append(imports[name], own)
			}
		}
		return nil
	})
	require.NoError(t, err)
	return imports
}

func firstFolder(path string) string {
	folder, _, _ := strings.Cut(path, "/")
	return folder
}

func TestImportsRunDownTheLayers(t *testing.T) {
	depths := layerDepths(t)
	wiring, pure := depths["app"], depths["apperr"]
	for file, imports := range importsBelow(t, "../../internal") {
		depth, listed := depths[firstFolder(file)]
		assert.True(t, listed, "%s is in no layer of docs/architecture.md", file)
		for _, imported := range imports {
			subject, isSubject := strings.CutPrefix(imported, "internal/")
			switch {
			case isSubject:
				assert.GreaterOrEqual(t, depths[firstFolder(subject)], depth, "%s imports %s, which is above it", file, imported)
			case firstFolder(imported) == "ent":
				assert.NotEqual(t, pure, depth, "%s is pure, and imports %s", file, imported)
			default:
				assert.Equal(t, wiring, depth, "%s imports %s, which only the wiring may", file, imported)
			}
		}
	}
}
