package app_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"github.com/vektah/gqlparser/v2"
	"github.com/vektah/gqlparser/v2/ast"

	"belfry/internal/app/apptest"
	"belfry/internal/db"
)

const createScheduleMutation = `mutation($input: CreateScheduleInput!) { createSchedule(input: $input) { id } }`

func TestCronCasesPassThroughThePreview(t *testing.T) {
	t.Parallel()
	cases, err := os.ReadFile("../trigger/testdata/cron.jsonl")
	require.NoError(t, err)
	s := apptest.New(t)
	const preview = `query($cron: String!, $timeZone: String!, $after: Time) { previewTrigger(trigger: {cron: {expression: $cron, timeZone: $timeZone}}, after: $after) { ticks } }`
	for line := range strings.Lines(string(cases)) {
		var given obj
		require.NoError(t, json.Unmarshal([]byte(line), &given))
		if given["invalid"] == true {
			assert.Equal(t, "INVALID_INPUT", s.Refused(preview, given).Code, line)
			continue
		}
		ticks := s.Do(preview, given).Get("previewTrigger.ticks").Array()
		require.Len(t, ticks, 5, line)
		for i, want := range gjson.Get(line, "next").Array() {
			assert.True(t, want.Time().Equal(ticks[i].Time()), line)
		}
	}
}

func TestTheServedSchemaKeepsTheReleasedOneAndIsDocumented(t *testing.T) {
	t.Parallel()
	text, err := os.ReadFile("../../docs/schema.graphql")
	require.NoError(t, err)
	released, err := gqlparser.LoadSchema(&ast.Source{Input: string(text)})
	require.NoError(t, err)
	served := apptest.New(t).GraphQL.Schema
	assert.Empty(t, breakingChanges(released, served))
	assert.Empty(t, breakingChanges(served, released), "run make freeze to record the additions")
	for name, definition := range served.Types {
		for _, field := range definition.Fields {
			assert.True(t, field.Description != "" || definition.BuiltIn || strings.HasPrefix(field.Name, "__"), "%s.%s has no description", name, field.Name)
		}
	}
}

func TestBreakingChangesAreFound(t *testing.T) {
	load := func(text string) *ast.Schema { return gqlparser.MustLoadSchema(&ast.Source{Input: text}) }
	const old = `type Query { a(x: Int, in: In): Int! b: E } input In { y: Int } enum E { P Q }`
	for from, to := range map[string]string{"b: E": "", "): Int!": "): Int", "x: Int": "x: Int!", "y: Int": "y: Int z: Int!", " Q }": " }", "x: Int,": ""} {
		assert.Len(t, breakingChanges(load(old), load(strings.Replace(old, from, to, 1))), 1, to)
	}
	assert.Empty(t, breakingChanges(load(old), load(`type Query { a(x: Int, in: In, n: Int! = 1): Int! b: E! c: Int } input In { y: Int z: Int } enum E { P Q R }`)))
}

// breakingChanges lists what would make a program that was written against old fail on next.
func breakingChanges(old, next *ast.Schema) (found []string) {
	inputs := func(where string, before, after ast.FieldList) {
		for _, f := range before {
			if now := after.ForName(f.Name); now == nil || !f.Type.IsCompatible(now.Type) {
				found = append(found, where+"."+f.Name+" is gone, or takes less")
			}
		}
		for _, f := range after {
			if before.ForName(f.Name) == nil && f.Type.NonNull && f.DefaultValue == nil {
				found = append(found, where+"."+f.Name+" is new and required")
			}
		}
	}
	arguments := func(f *ast.FieldDefinition) (list ast.FieldList) {
		for _, a := range f.Arguments {
			list = append(list, &ast.FieldDefinition{Name: a.Name, Type: a.Type, DefaultValue: a.DefaultValue})
		}
		return list
	}
	for name, before := range old.Types {
		after := next.Types[name]
		switch {
		case after == nil || after.Kind != before.Kind:
			found = append(found, name+" is gone")
			continue
		case before.Kind == ast.InputObject:
			inputs(name, before.Fields, after.Fields)
			continue
		}
		for _, value := range before.EnumValues {
			// A value is deprecated once no answer holds it, and may then go.
			if after.EnumValues.ForName(value.Name) == nil && value.Directives.ForName("deprecated") == nil {
				found = append(found, name+"."+value.Name+" is gone")
			}
		}
		for _, f := range before.Fields {
			if now := after.Fields.ForName(f.Name); now == nil || !now.Type.IsCompatible(f.Type) {
				found = append(found, name+"."+f.Name+" is gone, or gives something else")
			} else {
				inputs(name+"."+f.Name, arguments(f), arguments(now))
			}
		}
	}
	return found
}

func TestBadSchedulesAreRefusedByField(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	target := apptest.NewReceiver(t, nil).Target()
	for field, bad := range map[string]obj{
		"name":                      {"name": " "},
		"prompt":                    {"prompt": "{{tomorow}}"},
		"trigger.cron.expression":   {"trigger": obj{"cron": obj{"expression": "0 0 30 2 *"}}},
		"trigger.cron.timeZone":     {"trigger": obj{"cron": obj{"expression": "daily", "timeZone": "Mars/Base"}}},
		"trigger.interval.every":    {"trigger": obj{"interval": obj{"every": 10}}},
		"trigger.once":              {"trigger": obj{"once": "2001-01-01T00:00:00Z"}},
		"endAt":                     {"endAt": "2001-01-01T00:00:00Z"},
		"policy.timeout":            {"policy": obj{"timeout": 0}},
		"target.handler.name":       {"target": obj{"handler": obj{"name": "nothing"}}},
		"target.handler.config.url": {"target": obj{"handler": obj{"name": "http", "config": obj{"url": "ftp://x"}}}},
		"target.modelId":            {"target": obj{"modelId": "mdl_none"}, "prompt": "Hello"},
	} {
		input := obj{"name": "Bad", "trigger": eachSecond, "target": target}
		for key, value := range bad {
			input[key] = value
		}
		refusal := s.Refused(createScheduleMutation, obj{"input": input})
		assert.Equal(t, []string{"INVALID_INPUT", field}, []string{refusal.Code, refusal.Field}, refusal.Message)
	}
	good := obj{"name": "Good", "trigger": eachSecond, "target": target}
	refusal := s.Refused(`mutation($inputs: [CreateScheduleInput!]!) { createSchedules(inputs: $inputs) { id } }`,
		obj{"inputs": []obj{good, {"name": "", "trigger": eachSecond, "target": target}}})
	assert.Equal(t, "inputs.1.name", refusal.Field)
	assert.Zero(t, s.Do(`{ schedules(filter: {sources: [USER]}) { totalCount } }`).Get("schedules.totalCount").Int())
}

func TestLimitsHoldAtTheirEdge(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	input := func(size int) obj {
		return obj{"input": obj{"name": "Long", "prompt": strings.Repeat("ä", size), "trigger": eachSecond, "paused": true, "target": apptest.NewReceiver(t, nil).Target()}}
	}
	s.Do(createScheduleMutation, input(100_000))
	s.Do(`{ schedules(first: 500) { totalCount } previewTrigger(trigger: {interval: {every: 1000}}, count: 1000) { ticks } }`)
	assert.Equal(t, "LIMIT_EXCEEDED", s.Refused(createScheduleMutation, input(100_001)).Code)
	for _, query := range []string{
		`{ schedules(first: 501) { totalCount } }`,
		`{ previewTrigger(trigger: {interval: {every: 1000}}, count: 1001) { ticks } }`,
		`{ run(id: "x") { ` + strings.Repeat("schedule { lastRun { ", 8) + "id" + strings.Repeat("}}", 8) + `} }`,
		`{ schedules(first: 500) { nodes { recentRuns(first: 30) { schedule { recentRuns(first: 30) { id } } } } } }`,
		`{ health { active } } #` + strings.Repeat("x", 2<<20),
	} {
		assert.Equal(t, "LIMIT_EXCEEDED", s.Refused(query).Code, query[:40])
	}
	for _, path := range []string{"/healthz", "/readyz"} {
		response, _ := s.Anonymous().Request(http.MethodGet, path, nil)
		assert.Equal(t, http.StatusOK, response.StatusCode)
	}
}

func TestListsSearchAndPage(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		target := apptest.NewReceiver(t, nil).Target()
		s.CreateSchedule(obj{"name": "Übersicht 100%", "target": target, "tags": []string{"sales"}})
		s.CreateSchedule(obj{"name": "B", "description": "매출 보고서", "target": target})
		s.CreateSchedule(obj{"name": "C", "prompt": "Explain the ÜBERSICHT", "target": target})
		list := func(filter obj, order string, after any) gjson.Result {
			filter["infrastructure"] = false
			return s.Do(`query($filter: ScheduleFilter, $order: ScheduleOrder, $after: Cursor) {
				schedules(first: 2, filter: $filter, order: $order, after: $after) { totalCount nodes { name } pageInfo { endCursor hasNextPage } } }`,
				obj{"filter": filter, "order": order, "after": after}).Get("schedules")
		}
		for search, want := range map[string]int64{"übersicht": 2, "매출": 1, "%": 1, "_": 0} {
			assert.Equal(t, want, list(obj{"search": search}, "NAME", nil).Get("totalCount").Int(), search)
		}
		assert.EqualValues(t, 1, list(obj{"tag": "sales"}, "NAME", nil).Get("totalCount").Int())
		for _, order := range []string{"NAME", "CREATED", "UPDATED"} {
			first := list(obj{}, order, nil)
			rest := list(obj{}, order, first.Get("pageInfo.endCursor").Str)
			assert.Len(t, rest.Get("nodes").Array(), 1, order)
			assert.NotContains(t, first.Get("nodes").Raw, rest.Get("nodes.0").Raw, order)
		}
	})
}

func TestSearchAndCountsFollowEveryChange(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		target := apptest.NewReceiver(t, nil).Target()
		id := s.CreateSchedule(obj{"name": "Tagesumsatzbericht", "description": "일일매출보고", "prompt": `Say "NEAR" OR a*`, "target": target})
		other := s.CreateSchedule(obj{"name": "Stock", "target": target})
		found := func(search string) int64 {
			return s.Do(`query($search: String) { schedules(filter: {infrastructure: false, search: $search}) { totalCount } }`, obj{"search": search}).Get("schedules.totalCount").Int()
		}
		counts := func() []int64 { return []int64{found(""), s.Do(`{ health { active } }`).Get("health.active").Int()} }
		for _, part := range []string{"UMSATZ", "매출", "보고", "고", "ht", `"near"`, "a*"} {
			assert.EqualValues(t, 1, found(part), part)
		}
		assert.Equal(t, []int64{2, 2}, counts())

		editSchedule(s.Client, id, obj{"name": "Weekly stock"})
		assert.Zero(t, found("umsatz"))
		assert.EqualValues(t, 2, found("tock"))
		s.Do(`mutation($id: ID!) { pauseSchedule(id: $id) { id } }`, obj{"id": id})
		assert.Equal(t, []int64{2, 1}, counts())
		s.Do(`mutation($id: ID!) { deleteSchedule(id: $id) }`, obj{"id": other})
		assert.EqualValues(t, 1, found("tock"))
		assert.Equal(t, []int64{1, 0}, counts())
	})
}

func TestTimelineMarksRunsAndTicks(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		target := apptest.NewReceiver(t, nil).Target()
		hourly := s.CreateSchedule(obj{"trigger": obj{"cron": obj{"expression": "0 * * * *", "timeZone": "Europe/Berlin"}}, "target": target})
		const query = `query($id: ID!, $window: TimelineWindowInput!) {
			timelineGantt(window: $window, filter: {ids: [$id]}) { rows { marks { kind count failed } } }
			timelineCalendar(window: $window, filter: {ids: [$id]}) { cells { entries { scheduleId } } }
			timelineLoad(window: $window, filter: {ids: [$id]}) { slots { schedules } } }`
		day := func(date string) gjson.Result {
			return s.Do(query, obj{"id": hourly, "window": obj{"zoom": "DAY", "date": date, "timeZone": "Europe/Berlin"}})
		}
		for date, hours := range map[string]int{"2040-03-25": 23, "2040-10-28": 25} {
			shown := day(date)
			assert.Len(t, shown.Get("timelineGantt.rows.0.marks").Array(), hours)
			assert.Len(t, shown.Get("timelineCalendar.cells.#.entries.0.scheduleId").Array(), hours)
			assert.Len(t, shown.Get("timelineLoad.slots.#(schedules=1)#").Array(), hours)
		}

		var rows db.Rows
		for i := range 400 {
			rows.Add(fmt.Sprint("run_", i), time.Date(2026, 6, 1, 10, 0, 9*i, 0, time.UTC), []string{"FAILED", "COMPLETED"}[min(i, 1)])
		}
		execSQL(t, s.DB, `INSERT INTO runs (id, scheduled_at, finished_at, created_at, status, origin, schedule_id)
			SELECT id, at, at, at, status, 'TICK', $2 FROM `+s.DB.Table("$1", "id text", "at timestamptz", "status text")+" v", rows, hourly)
		assert.JSONEq(t, `[{"kind":"RUNS","count":100,"failed":1}`+strings.Repeat(`,{"kind":"RUNS","count":100,"failed":0}`, 3)+`]`,
			day("2026-06-01").Get("timelineGantt.rows.0.marks").Raw)
	})
}
