package watch

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"belfry/ent"
	"belfry/internal/plainjson"
	"belfry/internal/watch/decide"
	"belfry/internal/watch/extract"
)

func TestAStateOfRelease02TellsOnlyWhatIsNew(t *testing.T) {
	item := func(key, text string) extract.Item { return extract.NewItem(key, plainjson.Encode(text), text) }
	line, entry := item("", "Tea"), item("1", "<b>Tea</b>")
	for name, c := range map[string]struct {
		source string
		seen   decide.Seen
		read   decide.Reading
	}{
		"a page": {
			`{"http":{"method":"GET","url":"https://example.org"}}`, decide.Seen{Key: line.Digest, Content: line.Digest},
			decide.Reading{Shape: decide.Lines, Items: []extract.Item{line, item("", "Cake"), line}},
		},
		"a feed": {
			`{"feed":{"url":"https://example.org"}}`, decide.Seen{Key: extract.Digest("1"), Content: entry.Digest},
			decide.Reading{Shape: decide.Window, Items: []extract.Item{item("1", "Tea"), item("2", "Cake")}},
		},
	} {
		of := &ent.Schedule{TargetConfig: json.RawMessage(`{"source":` + c.source + `}`)}
		digest := extract.Digest(`[` + c.source + `,"","","",true]`)
		stored := fmt.Sprintf(`{"source":%q,"seen":[[%q,%q]],"cursor":["",""]}`, digest, c.seen.Key, c.seen.Content)
		remembered, err := memoryOf(of, &ent.WatchState{State: json.RawMessage(stored)})
		require.NoError(t, err)
		w := lo.Must(specOf(of.TargetConfig))
		c.read.Part = w.Source.partNames()[0]
		next := decide.Next(w.rules(nil), remembered.state, decide.Observation{Readings: []decide.Reading{c.read}}, time.Now())
		assert.Equal(t, "**New: 1**\n\n- Cake", write(next.Message(), "en"), name)
	}
}
