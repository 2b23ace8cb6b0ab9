package app_test

import (
	"encoding/json"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"belfry/internal/app/apptest"
	"belfry/internal/llm/llmtest"
)

// everyField has no default value. Each field reads back under the name by which it was given.
var everyField = obj{
	"description": "All of it", "prompt": "Report on {{date}}", "titleTemplate": "{{schedule_name}}!", "tags": []string{"a", "b"},
	"timeZone": "Asia/Seoul", "editorMode": "cron", "startAt": "2099-01-01T00:00:00.000Z", "endAt": "2099-12-01T00:00:00.000Z", "maxRuns": 7,
	"effort": "HIGH", "autonomy": "READ_ONLY", "completenessCheck": true, "memory": true, "conversationMode": "PER_RUN",
	"figureCheck": "HOLD", "language": "KO", "skipEmpty": true, "parameters": json.RawMessage(`{"goal":20}`), "audienceRows": json.RawMessage(`[{"zip":"007","area":"North"}]`), "afterWindow": 7000,
	"calendar": obj{"skipDates": []string{"2099-03-01"}, "holidayCountry": "DE", "jitter": 2000},
	"policy": obj{
		"overlap": "REPLACE", "catchUp": "ALL", "maxRetries": 7, "retryDelay": 7000, "timeout": 77000, "deadLetterAfter": 9, "autoResume": false,
		"maxTokensPerRun": 7000, "maxCostPerRun": 0.5, "maxTokensPerMonth": 70000, "maxCostPerMonth": 7.5,
	},
	"notifications": []obj{{
		"when": "CHANGE", "changeField": "total", "respectQuietHours": true, "recipients": []string{"team@example.com"}, "subject": "Sales", "message": "{{result}}",
		"attach": []string{"PDF"},
	}},
}

func selectionOf(value any) string {
	if list, ok := value.([]obj); ok {
		value = list[0]
	}
	fields, ok := value.(obj)
	if !ok {
		return ""
	}
	selection := "{"
	for name, field := range fields {
		selection += " " + name + selectionOf(field)
	}
	return selection + "}"
}

func TestEveryFieldOfAScheduleSurvivesEveryWayOfWritingOne(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	for input, given := range map[string][]string{
		// Those named here read back in another shape, or exclude one of the above, and have tests of their own.
		"CreateScheduleInput": append(slices.Collect(maps.Keys(everyField)), "key", "name", "trigger", "target", "paused", "conversationId", "documentIds", "audience", "afterScheduleIds"),
		"NotificationInput":   append(slices.Collect(maps.Keys(everyField["notifications"].([]obj)[0])), "id", "channelId", "url", "kind"),
		"PolicyInput":         slices.Collect(maps.Keys(everyField["policy"].(obj))),
		"CalendarInput":       slices.Collect(maps.Keys(everyField["calendar"].(obj))),
	} {
		for _, field := range s.GraphQL.Schema.Types[input].Fields {
			assert.Contains(t, given, field.Name, "add %s.%s to everyField", input, field.Name)
		}
	}
	want, err := json.Marshal(everyField)
	require.NoError(t, err)
	check := func(way, id string) {
		assert.Regexp(t, `zip.*area`, scheduleField(s.Client, id, "audienceRows").Raw, "%s keeps the order of columns", way)
		assert.JSONEq(t, string(want), s.Do(`query($id: ID!) { schedule(id: $id) `+selectionOf(everyField)+` }`, obj{"id": id}).Get("schedule").Raw, way)
	}
	remove := func(id string) { s.Do(`mutation($id: ID!) { deleteSchedule(id: $id) }`, obj{"id": id}) }

	bo := s.User("Bo")
	agent := s.CreateAgent(s.CreateModel(llmtest.Script(t), obj{"inputPrice": 1, "outputPrice": 1}))
	shareWith(s.Client, agent, grantTo(bo, "READ"))
	_, notification := mailChannel(s)
	maps.Copy(notification, everyField["notifications"].([]obj)[0])
	input := maps.Clone(everyField)
	maps.Copy(input, obj{"name": "Full", "target": obj{"agentId": agent}, "trigger": obj{"interval": obj{"every": 86_400_000}}, "notifications": []obj{notification}})

	id := s.CreateSchedule(input)
	check("create", id)
	again := s.Do(newSchedule, obj{"input": json.RawMessage(scheduleField(s.Client, id, "input").Get("input").Raw)}).Get("createSchedule.id").Str
	check("input", again)
	remove(again)
	duplicate := s.Do(`mutation($id: ID!) { duplicateSchedule(id: $id) { id } }`, obj{"id": id}).Get("duplicateSchedule.id").Str
	check("duplicate", duplicate)
	remove(duplicate)
	check("copy", s.Do(`mutation($id: ID!, $to: ID!) { copySchedule(id: $id, userIds: [$to]) { id } }`, obj{"id": id, "to": bo.UserID}).Get("copySchedule.0.id").Str)

	exported := s.Do(`{ exportManifest }`).Get("exportManifest").Str
	remove(id)
	// Bo has a copy of the same name, so the file must say whose it defines.
	exported += "owner: admin@example.com\n"
	s.Do(`mutation($yaml: String!) { applyManifest(input: {yaml: $yaml}) { __typename } }`, obj{"yaml": exported})
	applied := s.Do(`{ schedules { nodes { id name owner { id } } } }`).Get(`schedules.nodes.#(name=="Full")#|#(owner.id=="` + s.UserID + `").id`).Str
	editSchedule(s.Client, applied, obj{"editorMode": everyField["editorMode"]}) // the app's own note, which a file leaves out
	check("YAML", applied)
	remove(applied)

	id = s.CreateSchedule(obj{"name": "Plain", "prompt": "Hi", "target": obj{"agentId": agent}})
	editSchedule(s.Client, id, input)
	check("update", id)
	restore := func(version int) {
		s.Do(`mutation($id: ID!, $version: Int!) { restoreScheduleVersion(id: $id, version: $version) { id } }`, obj{"id": id, "version": version})
	}
	restore(1)
	restore(2)
	check("restore", id)
}
