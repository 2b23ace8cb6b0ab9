package app_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	entrun "belfry/ent/run"
	"belfry/internal/app/apptest"
)

func numberedRows(count int) []obj {
	rows := make([]obj, count)
	for i := range rows {
		rows[i] = obj{"n": i}
	}
	return rows
}

func publishGo(s *apptest.Server, payload obj) (runID string) {
	return s.Do(`mutation($payload: JSON) { publishEvent(name: "go", payload: $payload) { id } }`, obj{"payload": payload}).Get("publishEvent.0.id").Str
}

func posting(receiver *apptest.Receiver, body string) obj {
	return obj{"handler": obj{"name": "http", "config": obj{"url": receiver.URL, "body": body}}}
}

func TestPartsShareTheEventAndTheParametersOfTheirParent(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		const rows = 50
		receiver, messages := apptest.NewReceiver(t, nil), apptest.NewReceiver(t, nil)
		id := s.CreateSchedule(obj{
			"trigger": obj{"event": obj{"name": "go"}}, "audienceRows": numberedRows(rows),
			"parameters":    obj{"unit": "kg", "n": "of the schedule", "large": strings.Repeat("p", 60_000)},
			"target":        posting(receiver, "{{event.order}} {{params.n}} {{params.unit}}"),
			"notifications": []obj{{"url": messages.URL, "message": "told of {{event.order}} in {{params.unit}}"}},
		})
		parentID := publishGo(s, obj{"order": "A7", "large": strings.Repeat("e", 900_000)})
		s.AwaitRun(parentID, "COMPLETED")
		s.Until("all are told", func() bool { return len(messages.Calls()) == rows })

		var bodies, want []string
		for i, call := range receiver.Calls() {
			bodies = append(bodies, call.Body)
			want = append(want, fmt.Sprintf("A7 %d kg", i))
		}
		assert.Len(t, bodies, rows)
		assert.ElementsMatch(t, want, bodies)
		assert.Contains(t, messages.Calls()[0].Body, "told of A7 in kg")
		part := runField(s.Client, partsOf(s.Client, parentID).Get("0.id").Str, "event parameters")
		assert.Equal(t, `["A7","kg"]`, part.Get("[event.order,parameters.unit]").Raw)

		var stored int
		require.NoError(t, s.DB.QueryRow(t.Context(),
			"SELECT SUM(COALESCE(length(CAST(event AS text)), 0) + length(CAST(parameters AS text))) FROM runs WHERE parent_id = $1", parentID).Scan(&stored))
		assert.Less(t, stored, 20*rows, "a part stores its row alone")

		var events [2][]byte
		for i := range events {
			read, err := s.DB.Read.Run.Query().Where(entrun.ParentID(parentID)).Offset(i).First(s.System())
			require.NoError(t, err)
			events[i] = read.Event
		}
		assert.Same(t, &events[0][0], &events[1][0], "parts hold one copy in memory")

		refusal := s.Refused(`query($id: ID!, $parent: ID!) { runs(first: 50, filter: {scheduleId: $id, parentId: $parent}) { nodes { event } } }`, obj{"id": id, "parent": parentID})
		assert.Equal(t, "LIMIT_EXCEEDED", refusal.Code)
	})
}

func TestAFailedPartOutlivesRetentionWithItsEvent(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		receiver := apptest.NewReceiver(t, func(n int, w http.ResponseWriter, _ *http.Request) {
			if n == 1 {
				w.WriteHeader(http.StatusBadRequest)
			}
		})
		id := s.CreateSchedule(obj{"trigger": obj{"event": obj{"name": "go"}}, "audienceRows": numberedRows(2), "target": posting(receiver, "{{event.order}}")})
		parentID := publishGo(s, obj{"order": "A7"})
		s.AwaitRun(parentID, "COMPLETED")

		s = s.Restart("BELFRY_SCHEDULER_RETENTION=1ms")
		s.Until("the completed part is gone", func() bool { return len(partsOf(s.Client, parentID).Array()) == 1 })
		editSchedule(s.Client, id, obj{"parameters": obj{"unit": "kg"}, "target": posting(receiver, "{{event.order}} {{params.unit}}")})
		byID(s.Client, "restartRun", partsOf(s.Client, parentID).Get("0.id").Str)
		s.Until("the part calls again", func() bool { return len(receiver.Calls()) == 3 })
		assert.Equal(t, "A7 kg", receiver.Calls()[2].Body)
	})
}
