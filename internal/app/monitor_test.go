package app_test

import (
	"encoding/json"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"belfry/internal/app/apptest"
	"belfry/internal/llm/llmtest"
)

func TestMetricsNeedARightAndHaveAllThatTheAlertRulesName(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		target := apptest.NewReceiver(t, nil).Target()
		awaitHistory(s, s.CreateSchedule(obj{"trigger": eachSecond, "maxRuns": 1, "target": target}), 1, "COMPLETED")
		for client, want := range map[*apptest.Client]int{s.Anonymous(): 401, s.User("Analyst"): 403, s.Client: 200} {
			response, _ := client.Request(http.MethodGet, "/metrics", nil)
			assert.Equal(t, want, response.StatusCode)
		}
		var metrics string
		s.Until("the run is counted", func() bool {
			_, body := s.Anonymous().Request(http.MethodGet, "/metrics", nil, "Authorization", "Bearer scrape")
			metrics = string(body)
			return strings.Contains(metrics, "belfry_run_lateness_seconds_count 1\n")
		})
		assert.Contains(t, metrics, "belfry_database_up 1\n")
		rules, err := os.ReadFile("../../deploy/alerts.yml")
		require.NoError(t, err)
		for _, name := range regexp.MustCompile(`belfry_\w+`).FindAllString(string(rules), -1) {
			assert.Contains(t, metrics, "\n"+name)
		}
	}, "BELFRY_METRICS_TOKEN=scrape")
}

func TestTracesReachACollector(t *testing.T) {
	t.Parallel()
	collector := apptest.NewReceiver(t, func(int, http.ResponseWriter, *http.Request) {})
	s := apptest.New(t, "BELFRY_OTLP_ENDPOINT="+collector.URL)
	id := s.RunNow(s.CreateSchedule(obj{"target": apptest.NewReceiver(t, nil).Target()}))
	s.Until("the run's span arrives", func() bool {
		return slices.ContainsFunc(collector.Calls(), func(c apptest.Call) bool { return c.Path == "/v1/traces" && strings.Contains(c.Body, id) })
	})
}

func TestSystemSchedulesExistOnceAndWork(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		s = s.Restart()
		system := s.Do(`{ schedules(filter: {sources: [SYSTEM]}) { nodes { id owner { id } } } }`).Get("schedules.nodes").Array()
		require.Len(t, system, 2)
		for sources, want := range map[string]int64{"USER": 0, "USER, AGENT": 0, "USER, SYSTEM": 2, "USER, AGENT, SYSTEM": 2} {
			assert.Equal(t, want, s.Do(`{ schedules(filter: {sources: [`+sources+`]}) { totalCount } }`).Get("schedules.totalCount").Int(), sources)
		}
		for _, row := range system {
			assert.Equal(t, s.UserID, row.Get("owner.id").Str)
			s.AwaitRun(s.RunNow(row.Get("id").Str), "COMPLETED")
		}
	})
}

type bearer string

func (b bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r.Header.Set("Authorization", "Bearer "+string(b))
	return http.DefaultTransport.RoundTrip(r)
}

func TestAnAssistantSchedulesOverMCPWithItsTokensRights(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	modelID := s.CreateModel(llmtest.Script(t, llmtest.Say("Good morning.")))
	connect := func(token string) (*mcp.ClientSession, error) {
		return mcp.NewClient(&mcp.Implementation{Name: "assistant"}, nil).Connect(t.Context(),
			&mcp.StreamableClientTransport{Endpoint: s.URL + "/mcp", HTTPClient: &http.Client{Transport: bearer(token)}}, nil)
	}
	call := func(c *apptest.Client, tool string, arguments obj) string {
		session, err := connect(c.Token)
		require.NoError(t, err)
		defer func() { _ = session.Close() }()
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Arguments: arguments})
		require.NoError(t, err)
		text, err := json.Marshal(result.Content)
		require.NoError(t, err)
		return string(text)
	}
	_, err := connect("wrong")
	require.Error(t, err)
	assert.Contains(t, call(s.Client, "preview_trigger", obj{"cron": "0 9 * * 1-5"}), "Weekdays at 09:00")
	assert.Contains(t, call(s.Client, "list_targets", obj{}), modelID)
	call(s.Client, "create_schedule", obj{"name": "Greeting", "targetId": modelID, "prompt": "Greet", "cron": "0 9 1 1 *"})
	assert.Contains(t, call(s.Client, "run_schedule", obj{"schedule": "greeting", "waitSeconds": 60}), "Good morning.")
	assert.Contains(t, call(s.Client, "pause_schedule", obj{"schedule": "Greeting"}), "PAUSED")
	assert.Contains(t, call(s.Client, "list_schedules", obj{}), "Greeting")
	assert.NotContains(t, call(s.User("Stranger"), "list_schedules", obj{}), "Greeting")
}
