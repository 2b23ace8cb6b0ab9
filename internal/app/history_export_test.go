package app_test

import (
	"bytes"
	"encoding/csv"
	"net/http"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"belfry/ent/run"
	"belfry/internal/app/apptest"
	"belfry/internal/llm/llmtest"
)

func TestHistoryAsTrendAndCSV(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		const awkward = "=1+1, \"quoted\"\nand a second line"
		model := llmtest.Script(t, llmtest.Say(awkward), llmtest.Refuse(404, "no such model"), llmtest.Say("Fine"))
		id := s.CreateSchedule(askingModel(s.CreateModel(model)))
		var runs []string
		for _, status := range []string{"COMPLETED", "FAILED", "COMPLETED", "COMPLETED"} {
			runs = append(runs, s.AwaitRun(s.RunNow(id), status).Get("id").Str)
		}
		trend := readQuery(s.Client, "schedule", id, "trend(points: 2) { completed failed runId duration }").Get("trend")
		assert.Equal(t, "[[1,1],[2,0]]", trend.Get("#.[completed,failed]").Raw)
		assert.Equal(t, runs[3], trend.Get("1.runId").Str)
		assert.Equal(t, runs[0], readQuery(s.Client, "run", runs[2], "previous { id }").Get("previous.id").Str)

		// More runs than one page of the export holds.
		cloneRows(s, numberSeries(1, 120), "runs", run.Columns, runs[3], map[string]string{"id": "'run_x' || n", "slot": "'x' || n"})
		path := "/export/runs.csv?scheduleId=" + id
		_, exported := s.Request(http.MethodGet, path, nil)
		rows, err := csv.NewReader(bytes.NewReader(bytes.TrimPrefix(exported, []byte("\uFEFF")))).ReadAll()
		require.NoError(t, err)
		require.Len(t, rows, 1+124)
		assert.Equal(t, "'"+awkward, rows[124][slices.Index(rows[0], "result")])
		assert.Contains(t, rows[123][slices.Index(rows[0], "reason")], "no such model")
		refused, _ := s.User("Stranger").Request(http.MethodGet, path, nil)
		assert.Equal(t, http.StatusNotFound, refused.StatusCode)
	})
}
