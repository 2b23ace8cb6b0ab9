package app_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"belfry/internal/app/apptest"
)

func TestAChangeDoesNotCommitWithoutItsAuditEntry(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		id := s.CreateSchedule(obj{"target": apptest.NewReceiver(t, nil).Target()})
		execSQL(t, s.DB, "CREATE UNIQUE INDEX one_pause ON audit_entries (action) WHERE action = 'pauseSchedule'")
		byID(s.Client, "pauseSchedule", id)
		byID(s.Client, "resumeSchedule", id)
		s.Refused(`mutation($id: ID!) { pauseSchedule(id: $id) { id } }`, obj{"id": id})
		assert.Equal(t, "ACTIVE", scheduleField(s.Client, id, "state").Get("state").Str)
	})
}

func TestConversationsAuditAndVersionsCanGoAndTheFileShrinks(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		large := apptest.NewReceiver(t, func(_ int, w http.ResponseWriter, _ *http.Request) {
			_, _ = io.WriteString(w, strings.Repeat("x", 1<<20))
		})
		id := s.CreateSchedule(obj{"target": large.Target(), "conversationMode": "PER_RUN"})
		var run string
		for range 4 {
			run = s.AwaitRun(s.RunNow(id), "COMPLETED").Get("id").Str
		}
		editSchedule(s.Client, id, obj{"description": "Edited"})
		s.Do(`mutation($id: ID!) { deleteConversation(id: $id) }`, obj{"id": runField(s.Client, run, "conversation { id }").Get("conversation.id").Str})
		assert.Equal(t, 3, countRows(t, s.DB, "conversations"))

		s = s.Restart("BELFRY_SCHEDULER_RETENTION=1ms", "BELFRY_SCHEDULER_RETENTION_INTERVAL=200ms",
			"BELFRY_SCHEDULER_CONVERSATION_RETENTION=1ms", "BELFRY_SCHEDULER_AUDIT_RETENTION=1ms", "BELFRY_SCHEDULER_VERSION_RETENTION=1ms")
		for _, table := range []string{"conversations", "messages", "audit_entries", "revisions"} {
			s.Until(table+" is empty", func() bool { return countRows(t, s.DB, table) == 0 })
		}
		assert.Equal(t, "[2]", scheduleField(s.Client, id, "versions { number }").Get("versions.#.number").Raw)
		s.Until("the file is small again", func() bool {
			var pages int
			return s.DB.Postgres() || s.DB.QueryRow(t.Context(), "PRAGMA page_count").Scan(&pages) == nil && pages < 700
		})
	})
}
