package figure

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func listOf(item string, size int) string {
	return "[" + strings.Repeat(item+",", size/(len(item)+1)) + item + "]"
}

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestEvidenceOfAnyShapeTakesWhatItsBudgetSays(t *testing.T) {
	var names strings.Builder
	for i := range maxColumns {
		fmt.Fprintf(&names, `"c%d":1,`, i)
	}
	for shape, text := range map[string]string{
		"nested records": listOf(`{"a":{"b":{"c":1},"d":2}}`, 50_000),
		"zeros":          listOf("0", 50_000),
		"one long row":   "[" + listOf("0", 50_000) + "]",
		"short lists":    listOf("[1]", 50_000),
		"sparse records": "[{" + names.String() + `"c0":1},` + listOf(`{"c499":1}`, 20_000)[1:],
		"one sentence":   strings.Repeat("1.234 ", 10_000),
		"short lines":    strings.Repeat("1\n", 20_000),
		"empty cells":    strings.Repeat("|1"+strings.Repeat("|", 500)+"\n", 100),
	} {
		before := liveHeap()
		var read evidence
		require.True(t, read.readOn(t.Context(), []*Source{{Text: text}}, maxEvidence), shape)
		assert.Less(t, liveHeap()-before, int64(read.pieces)*150, shape)
		assert.False(t, new(evidence).readOn(t.Context(), []*Source{{Text: text}}, read.pieces-1), shape)
		runtime.KeepAlive(read)
	}
}

func TestLargeEvidenceIsSearchedAndNotKept(t *testing.T) {
	l := &Ledger{}
	l.Saw(Source{Text: sales})
	l.Saw(Source{Text: listOf(`{"a":{"b":1}}`, 600_000)})
	assert.Equal(t, []string{"9,999,999"}, Missing(l.Trace(t.Context(), "West made 5,850,222. East made 9,999,999.")))
	assert.True(t, l.large)
	assert.Empty(t, l.small.tables)
}

func TestAPartOfTheEvidenceProvesNothing(t *testing.T) {
	unchecked := []*Figure{{Text: "5,850,222", Status: Untraced, Unchecked: true}}
	l := &Ledger{}
	l.Saw(Source{Text: sales})
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	assert.Equal(t, unchecked, l.Trace(ended, "West made 5,850,222."))
	assert.Equal(t, Found, l.Trace(t.Context(), "West made 5,850,222.")[0].Status)

	nested := listOf(`{"a":{"b":{"c":1},"d":2}}`, 800_000)
	for range 30 {
		l.Saw(Source{Text: nested})
	}
	assert.Equal(t, unchecked, l.Trace(t.Context(), "West made 5,850,222."))
	l.Calculated(t.Context(), "a", "5850222 * 2", "11700444")
	assert.Len(t, l.Sources(), 31, "a calculation on unchecked figures is no evidence")
}

func TestOneSentenceHasNoMoreFiguresThanARun(t *testing.T) {
	l := &Ledger{}
	l.Saw(Source{Text: sales})
	figures := l.Trace(t.Context(), strings.Repeat("$77 and ", 3*MaxFigures))
	require.Len(t, figures, MaxFigures+1)
	assert.Equal(t, &Figure{Text: "$77 …", Status: Untraced}, figures[MaxFigures])
}
