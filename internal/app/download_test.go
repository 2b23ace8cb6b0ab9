package app_test

import (
	"io"
	"net/http"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"belfry/internal/app/apptest"
)

// wideRows gives 20 MB, which is more than a connection's buffers take.
const wideRows = `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 20000) SELECT i, printf('%.1000c', 'x') AS text FROM n`

func TestReadersWhoStallHoldUpNoReport(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	box, notification := mailChannel(s)
	database := regionsDatabase(s.Client)
	reporting := func(query string) string {
		id := s.CreateSchedule(obj{"target": tableOf(s.Client, database, query), "notifications": []obj{lo.Assign(notification, obj{"attach": []string{"CSV"}})}})
		runID := s.RunNow(id)
		require.Equal(t, "SENT", awaitDeliveries(s.Client, runID).Get("0.status").Str)
		return runID
	}
	path := runField(s.Client, reporting(wideRows), "reportFiles { format url }").Get(`reportFiles.#(format=="CSV").url`).Str
	var stalled []*http.Response
	for range 3 {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, s.URL+path, nil)
		require.NoError(t, err)
		request.Header.Set("Authorization", "Bearer "+s.Token)
		response, err := http.DefaultClient.Do(request)
		require.NoError(t, err)
		defer response.Body.Close()
		stalled = append(stalled, response)
	}

	reporting("SELECT region FROM sales")
	assert.Contains(t, fileOf(t, box.Mails()[1], ".csv"), "North")
	for _, response := range stalled {
		size, err := io.Copy(io.Discard, response.Body)
		require.NoError(t, err)
		assert.Greater(t, size, int64(20_000_000))
	}
}
