package apptest

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
)

// Patience is how long a test waits for what must happen, even on a machine under load.
const Patience = 90 * time.Second

// V is a JSON object, such as the variables of an operation.
type V = map[string]any

// Client calls a server's API with one token.
type Client struct {
	T                         testing.TB
	URL, Token, UserID, Email string
}

// Request sends a request to a path, with the token, and returns the answer and its body. header is names and values in turn.
func (c *Client) Request(method, path string, body []byte, header ...string) (*http.Response, []byte) {
	c.T.Helper()
	request, err := http.NewRequestWithContext(c.T.Context(), method, c.URL+path, bytes.NewReader(body))
	require.NoError(c.T, err)
	request.Close = true // a restarted server has the same address
	if c.Token != "" {
		request.Header.Set("Authorization", "Bearer "+c.Token)
	}
	for pair := range slices.Chunk(header, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	response, err := http.DefaultClient.Do(request)
	require.NoError(c.T, err)
	defer func() { _ = response.Body.Close() }()
	content, err := io.ReadAll(response.Body)
	require.NoError(c.T, err)
	return response, content
}

// Try returns the whole answer to an operation.
func (c *Client) Try(query string, variables ...V) gjson.Result {
	c.T.Helper()
	body, err := json.Marshal(operation(query, variables))
	require.NoError(c.T, err)
	_, content := c.Request(http.MethodPost, "/graphql", body, "Content-Type", "application/json") //nolint:bodyclose // Request has
	return gjson.ParseBytes(content)
}

func operation(query string, variables []V) V {
	merged := V{}
	for _, v := range variables {
		maps.Copy(merged, v)
	}
	return V{"query": query, "variables": merged}
}

// Do returns the data of an operation, which must succeed.
func (c *Client) Do(query string, variables ...V) gjson.Result {
	c.T.Helper()
	answer := c.Try(query, variables...)
	require.False(c.T, answer.Get("errors").Exists(), "%s\n%s", query, answer.Get("errors"))
	require.True(c.T, answer.Get("data").Exists(), "%s\n%s", query, answer)
	return answer.Get("data")
}

// Refusal is the first error of an answer.
type Refusal struct{ Code, Field, Message string }

// Refused returns the error of an operation, which must fail.
func (c *Client) Refused(query string, variables ...V) Refusal {
	c.T.Helper()
	answer := c.Try(query, variables...)
	e := answer.Get("errors.0")
	require.True(c.T, e.Exists(), "%s\nsucceeded: %s", query, answer)
	return Refusal{e.Get("extensions.code").Str, e.Get("extensions.field").Str, e.Get("message").Str}
}

// Until waits for a condition, which it asks on the test's own goroutine.
func (c *Client) Until(what string, holds func() bool) {
	c.T.Helper()
	for began := time.Now(); !holds(); time.Sleep(min(20*time.Millisecond+time.Since(began)/10, 300*time.Millisecond)) {
		require.Less(c.T, time.Since(began), Patience, "waited in vain until %s", what)
	}
}

// CreateSchedule returns the id of a new schedule. Unless the input says otherwise, it has a name and fires once, in the year 2100.
func (c *Client) CreateSchedule(input V) string {
	c.T.Helper()
	full := V{"name": "Test", "trigger": V{"once": "2100-01-01T00:00:00Z"}}
	maps.Copy(full, input)
	return c.Do(`mutation($input: CreateScheduleInput!) { createSchedule(input: $input) { id } }`, V{"input": full}).Get("createSchedule.id").Str
}

// RunNow returns the id of a new run.
func (c *Client) RunNow(scheduleID string) string {
	c.T.Helper()
	return c.Do(`mutation($id: ID!) { runNow(scheduleId: $id) { id } }`, V{"id": scheduleID}).Get("runNow.id").Str
}

// RunFields is what Run and its relatives select.
const RunFields = "id status origin triggeredBy attempts scheduledAt startedAt finishedAt result data missedCount reason { code message }"

// Run reads a run.
func (c *Client) Run(runID string) gjson.Result {
	c.T.Helper()
	return c.Do(`query($id: ID!) { run(id: $id) { `+RunFields+` } }`, V{"id": runID}).Get("run")
}

// AwaitRun waits until a run has a status, and fails at once when it ends with another.
func (c *Client) AwaitRun(runID, status string) (run gjson.Result) {
	c.T.Helper()
	c.Until("the run is "+status, func() bool {
		run = c.Run(runID)
		return run.Get("status").Str == status || run.Get("finishedAt").Str != ""
	})
	require.Equal(c.T, status, run.Get("status").Str, run.Raw)
	return run
}

// History returns up to 500 runs of a schedule, the earliest first, with one of the statuses if any are given.
func (c *Client) History(scheduleID string, statuses ...string) []gjson.Result {
	c.T.Helper()
	runs := c.Do(`query($filter: RunFilter) { runs(first: 500, filter: $filter) { nodes { `+RunFields+` } } }`,
		V{"filter": V{"scheduleId": scheduleID, "statuses": statuses}}).Get("runs.nodes").Array()
	slices.Reverse(runs)
	return runs
}
