package i18n

import (
	"cmp"
	"fmt"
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

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// formatAt says which argument of each function is a sentence for people.
var formatAt = map[string]int{
	"apperr.Invalid": 1, "apperr.Limit": 1, "apperr.Busy": 0, "apperr.Forbidden": 0, "apperr.Conflict": 0,
	"target.Fail": 1, "target.Transient": 2, "target.Wait": 2, "target.Unusable": 1, "words.Say": 0, "words.Mark": 0,
}

// unseen are the folders whose refusals the app does not show.
var unseen = regexp.MustCompile(`/(manifest|cli|config|backup|runner|client|test|graph|web|auth|ent|frontend|\.\w+)$`)

func TestEverySentenceOfTheSourceIsInTheCatalog(t *testing.T) {
	known := map[string]bool{}
	for _, s := range sentences() {
		known[s.format] = true
	}
	var missing []string
	require.NoError(t, filepath.WalkDir("../..", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return cmp.Or(err, lo.Ternary(entry.IsDir() && unseen.MatchString(path), fs.SkipDir, nil))
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		for node := range ast.Preorder(file) {
			call, ok := node.(*ast.CallExpr)
			if !ok {
				continue
			}
			at, ok := formatAt[types.ExprString(call.Fun)]
			if !ok {
				continue
			}
			if format := literal(call.Args[at]); strings.Trim(verb.ReplaceAllString(format, ""), " :;.") != "" && !known[format] {
				known[format], missing = true, append(missing, format)
			}
		}
		return err
	}))
	assert.Empty(t, strings.Join(missing, "\n"), "add these to catalog.tsv")
}

func literal(e ast.Expr) string {
	switch e := e.(type) {
	case *ast.BasicLit:
		text, _ := strconv.Unquote(e.Value)
		return text
	case *ast.BinaryExpr:
		return cmp.Or(literal(e.X), "%s") + cmp.Or(literal(e.Y), "%s")
	}
	return ""
}

func TestTranslationsKeepEveryValue(t *testing.T) {
	for _, s := range sentences() {
		require.Len(t, s.in, len(Languages), s.format)
		var want []string
		for i := range verb.FindAllString(s.format, -1) {
			want = append(want, fmt.Sprintf("{%d}", i+1))
		}
		for _, translation := range s.in {
			assert.ElementsMatch(t, want, placeholder.FindAllString(translation, -1), translation)
		}
	}
}

func TestIn(t *testing.T) {
	assert.Equal(t, "Schritt ask: Der Agent Sales ist ausgeschaltet.", In("de", "Step ask: The agent Sales is switched off."))
	assert.Equal(t, "Agent „schedule“ gelöscht", In("de", "Deleted the agent “schedule”"))
	assert.Equal(t, "name: 비워 둘 수 없습니다", In("ko", "name: must not be empty"))
	assert.Equal(t, "connect: no answer came in time", In("en", "connect: context deadline exceeded"))
	assert.Equal(t, "deadlock detected", In("de", "deadlock detected"))
}
