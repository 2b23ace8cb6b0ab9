package i18n

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"unicode"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// formatAt says which argument of each function is the format of a sentence. A function that is called without its
// package's name is listed with it too.
var formatAt = map[string]int{
	"i18n.Say": 0, "i18n.Mark": 0, "i18n.Word": 0, "i18n.Errorf": 0,
	"apperr.Invalid": 1, "apperr.Limit": 1, "apperr.Busy": 0, "apperr.Forbidden": 0, "apperr.Conflict": 0, "apperr.NotFound": 0,
	"target.Fail": 1, "target.Transient": 2, "target.Wait": 2, "target.Unusable": 1,
	"access.ForRead": 1, "access.ForWrite": 1, "account.s.deleteOwn": 2, "identity.checkAdded": 1, "tool.Gone": 1,
	"queue.fail": 1, "schedule.add": 1, "sqlread.refused": 0, "trigger.newCronField": 0,
}

// sourceFolders hold the hand-written code of the product.
var sourceFolders = []string{"internal", "graph", "jobs", "ent/rule"}

// englishOnly matches the files that speak to the command line, or to the author of a program. Their formats need not be in the catalog.
var englishOnly = regexp.MustCompile(`/(manifest|cli|config|backup|runner|client|web|auth|scalar)/|/graph/(limits|loaders|quota|server|shape)\.go`)

// sourceFormat is a format that the code gives to one of the functions of formatAt.
type sourceFormat struct{ text, path string }

// sourceFile is a parsed file of the product.
type sourceFile struct {
	*ast.File
	path string
}

func parseSource(t *testing.T) []sourceFile {
	var files []sourceFile
	visit := func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.Name() == "exec" {
			return fs.SkipDir
		}
		if !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		files = append(files, sourceFile{file, filepath.ToSlash(path)})
		return err
	}
	for _, folder := range sourceFolders {
		require.NoError(t, filepath.WalkDir("../../"+folder, visit))
	}
	return files
}

// constants holds the text constants of the source, by package and name.
type constants map[string]string

func constantsOf(files []sourceFile) constants {
	all := constants{}
	for _, file := range files {
		for node := range ast.Preorder(file.File) {
			declaration, ok := node.(*ast.GenDecl)
			if !ok || declaration.Tok != token.CONST {
				continue
			}
			for _, spec := range declaration.Specs {
				named := spec.(*ast.ValueSpec)
				for i, value := range named.Values {
					all[file.Name.Name+"."+named.Names[i].Name] = all.textOf(file, value)
				}
			}
		}
	}
	return all
}

// textOf is empty for an expression that is known only at run time.
func (c constants) textOf(file sourceFile, e ast.Expr) string {
	switch e := e.(type) {
	case *ast.BasicLit:
		text, _ := strconv.Unquote(e.Value)
		return text
	case *ast.BinaryExpr:
		return c.textOf(file, e.X) + c.textOf(file, e.Y)
	case *ast.Ident:
		return c[file.Name.Name+"."+e.Name]
	}
	return c[types.ExprString(e)]
}

func formatsOfSource(t *testing.T) []sourceFormat {
	files := parseSource(t)
	known := constantsOf(files)
	var formats []sourceFormat
	for _, file := range files {
		for node := range ast.Preorder(file.File) {
			call, ok := node.(*ast.CallExpr)
			if !ok {
				continue
			}
			name := types.ExprString(call.Fun)
			at, ok := formatAt[name]
			if !ok {
				at, ok = formatAt[file.Name.Name+"."+name]
			}
			if ok && at < len(call.Args) {
				formats = append(formats, sourceFormat{known.textOf(file, call.Args[at]), file.path})
			}
		}
	}
	return formats
}

func hasWords(format string) bool {
	return strings.ContainsFunc(verbPattern.ReplaceAllString(format, ""), unicode.IsLetter)
}

func TestTheCatalogAndTheSourceHaveTheSameSentences(t *testing.T) {
	said := map[string]bool{}
	for _, format := range formatsOfSource(t) {
		said[format.text] = true
		if hasWords(format.text) && !englishOnly.MatchString(format.path) && entries().byFormat[format.text] == nil {
			t.Errorf("%s says what catalog.tsv lacks: %s", format.path, format.text)
		}
	}
	for _, e := range entries().all {
		if !said[e.format] && !e.storedOnly {
			t.Errorf("no code says %s; reword its line, or mark it as %q: %s", e.key, storedOnlyMark, e.format)
		}
		assert.False(t, said[e.format] && e.storedOnly, "the code says %s, so take its mark away", e.key)
	}
}
