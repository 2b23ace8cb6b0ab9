package app_test

import (
	"database/sql"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	entrun "belfry/ent/run"
	"belfry/internal/access"
	"belfry/internal/app/apptest"
	"belfry/internal/audit"
	"belfry/internal/backup"
	"belfry/internal/db"
	"belfry/internal/db/dbtest"
	"belfry/internal/i18n"
	"belfry/internal/llm/llmtest"
	"belfry/internal/run"
)

func TestAStoredReasonIsReadAndFoundInEachLanguage(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		model := llmtest.Script(t, llmtest.Refuse(401, "Wrong Größe of sk-secret-key"))
		provider := s.CreateProvider(model, llmtest.Kinds[0], obj{"name": "Acme", "apiKey": "sk-secret-key"})
		target := obj{"modelId": s.CreateModel(model, obj{"providerId": provider})}
		schedule := s.CreateSchedule(obj{"prompt": "Report", "target": target})
		id := s.RunNow(schedule)
		s.AwaitRun(id, "FAILED")

		stored := string(s.DB.Read.Run.GetX(s.System(), id).ReasonMessage)
		assert.Contains(t, stored, `{"key":"provider_answered","values":[401,`)
		assert.NotContains(t, stored, "sk-secret-key")
		const read = `query($id: ID!) { run(id: $id) { reason { message } steps { error } } alerts { nodes { detail } } }`
		for language, want := range map[string]string{
			"":   "Acme: the provider answered 401: Wrong Größe of ********",
			"de": "Acme: der Anbieter antwortete mit 401: Wrong Größe of ********",
			"ko": "Acme: 제공자가 401(으)로 응답했습니다: Wrong Größe of ********",
		} {
			answer := post(s.Client, language, obj{"query": read, "variables": obj{"id": id}}).Get("data")
			assert.Equal(t, want, answer.Get("run.reason.message").Str)
			assert.Equal(t, want, answer.Get("run.steps.@reverse.0.error").Str)
			assert.Equal(t, want, answer.Get("alerts.nodes.0.detail").Str)
		}

		for search, found := range map[string]int{
			"provider ANSWERED 401": 1, "anbieter acme": 1, "제공자": 1, "größe": 1,
			"values": 0, "joined": 0, "provider_answered": 0, "provider 402": 0, "paused": 0,
		} {
			runs := s.Do(`query($search: String) { runs(filter: {search: $search}) { nodes { id } } }`, obj{"search": search})
			assert.Len(t, runs.Get("runs.nodes").Array(), found, search)
		}
		_, exported := s.Request(http.MethodGet, "/export/runs.csv?scheduleId="+schedule, nil)
		assert.Contains(t, string(exported), "Acme: the provider answered 401")
	})
}

func TestAnAlertRouteSpeaksItsLanguage(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	pager := apptest.NewReceiver(t, nil)
	channel := createChannel(s, "Pager", obj{"webhook": obj{"url": pager.URL}})
	created := post(s.Client, "ko", obj{
		"query":     `mutation($id: ID!) { createAlertRoute(input: {name: "On call", channelId: $id}) { id language } }`,
		"variables": obj{"id": channel},
	}).Get("data.createAlertRoute")
	assert.Equal(t, "KO", created.Get("language").Str)
	s.Do(`mutation($id: ID!) { updateAlertRoute(id: $id, input: {language: DE}) { id } }`, obj{"id": created.Get("id").Str})

	broken := apptest.NewReceiver(t, func(_ int, w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNotFound) })
	s.AwaitRun(s.RunNow(s.CreateSchedule(obj{"name": "Export", "target": broken.Target()})), "FAILED")
	routeDue(s)
	s.Until("the route's message", func() bool { return len(pager.Calls()) > 0 })
	told := gjson.Get(pager.Calls()[0].Body, "data.alerts.0")
	assert.Equal(t, "Export ist fehlgeschlagen", told.Get("summary").Str)
	assert.Contains(t, told.Get("detail").Str, "antwortete mit 404")
}

func TestEveryMutationHasATranslatedAuditSentence(t *testing.T) {
	t.Parallel()
	unlogged := map[string]bool{"publishEvent": true, "markAlertsRead": true, "tryWatch": true, "tryFlow": true, "tryDashboard": true}
	for _, field := range apptest.New(t).GraphQL.Schema.Mutation.Fields {
		if unlogged[field.Name] {
			continue
		}
		korean := audit.Sentence(audit.Entry{Action: field.Name, ResourceName: "이름"}).In("ko")
		assert.NotRegexp(t, `[a-z]`, korean, field.Name)
	}
}

// oldRuns is more than the migration converts in one batch.
const oldRuns = 2500

// addOldRuns gives a stored release failed runs, as that release wrote them.
func addOldRuns(t *testing.T, at db.Location) {
	driver, source := "sqlite3", filepath.Join(at.Dir, db.FileName)
	if at.URL != "" {
		driver, source = "pgx", at.URL
	}
	pool, err := sql.Open(driver, source)
	require.NoError(t, err)
	defer func() { _ = pool.Close() }()
	const attempts = `[{"number":1,"endedAt":"2026-10-01T09:00:00Z","reason":{"code":"timeout","message":"The attempt took longer than its timeout of 5s."}}]`
	_, err = pool.ExecContext(t.Context(), fmt.Sprintf(`WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < %d)
		INSERT INTO runs (id, slot, schedule_id, created_at, scheduled_at, finished_at, status, reason_code, reason_message, failed_attempts)
		SELECT 'run_old' || n, 'run_old' || n, r.schedule_id, r.created_at, r.created_at, r.created_at, 'FAILED', 'old',
			CASE WHEN n = 1 THEN 'deadlock detected' ELSE 'Step ask: The agent A' || n || ' is switched off.' END, '%s'
		FROM numbers, (SELECT schedule_id, created_at FROM runs LIMIT 1) r`, oldRuns, attempts))
	require.NoError(t, err)
}

func assertConverted(t *testing.T, d *db.DB) {
	ctx := access.System(t.Context())
	runs := d.Read.Run.Query().Where(entrun.ReasonCode("old")).AllX(ctx)
	require.Len(t, runs, oldRuns)
	for _, r := range runs {
		want := i18n.Say("Step %s: %s", "ask", i18n.Say("The agent %s is switched off.", "A"+strings.TrimPrefix(r.ID, "run_old")))
		if r.ID == "run_old1" {
			want = i18n.Plain("deadlock detected")
		}
		require.Equal(t, want, r.ReasonMessage)
		attempts, err := run.FailedAttempts(r)
		require.NoError(t, err)
		require.Equal(t, i18n.Say("The attempt took longer than its timeout of %s.", "5s"), attempts[0].Reason.Message)
	}
	for _, entry := range d.Read.AuditEntry.Query().AllX(ctx) {
		if entry.Sentence != "" {
			assert.NotEqual(t, entry.Sentence.String(), entry.Sentence.In("ko"))
		}
	}
}

func TestWhatAReleaseStoredInEnglishIsConverted(t *testing.T) {
	t.Parallel()
	files, err := filepath.Glob("testdata/releases/0.[12]/*.json")
	require.NoError(t, err)
	require.Len(t, files, 4)
	for _, file := range files {
		t.Run(file, func(t *testing.T) {
			at := unpackRelease(t, file)
			addOldRuns(t, at)
			assertConverted(t, dbtest.Open(t, at))
		})
	}
}

func TestAnOldBackupIsConvertedWhenItIsRestored(t *testing.T) {
	dbtest.EachLocation(t, func(t *testing.T, at db.Location) {
		old := unpackRelease(t, "testdata/releases/0.2/sqlite.json")
		addOldRuns(t, old)
		_, err := backup.Restore(t.Context(), backup.Restoration{File: filepath.Join(old.Dir, db.FileName), To: at, Replace: true})
		require.NoError(t, err)
		assertConverted(t, dbtest.Open(t, at))
	})
}
