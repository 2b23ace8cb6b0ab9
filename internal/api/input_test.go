package api

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCopyGoesByNameAcrossAPointerAndSkipsNil(t *testing.T) {
	type row struct {
		Name, Note string
		Count      int
		Tags       []string
	}
	type input struct {
		Name, Note, Count *string
		Tags              []string
	}
	stored := row{Name: "old", Note: "kept", Count: 3, Tags: []string{"kept"}}
	Copy(&stored, &input{Name: new(""), Count: new("another type")})
	assert.Equal(t, row{Note: "kept", Count: 3, Tags: []string{"kept"}}, stored)

	var in input
	Copy(&in, &stored)
	stored.Note = "changed later"
	assert.Equal(t, input{Name: new(""), Note: new("kept"), Tags: []string{"kept"}}, in)
}

func TestStoredNamesStay(t *testing.T) {
	for stored, into := range map[string]any{
		`{"title":"a","kind":"TEXT","databaseId":"b","query":"c","text":"d","unit":"e","wide":true}`: &DashboardPanel{},
		`{"name":"a","default":"b"}`:             &ScriptParameter{},
		`{"name":"a","value":"b"}`:               &ScriptValueInput{},
		`{"name":"a","arguments":"b"}`:           &MessageToolCall{},
		`{"field":"a","before":"b","after":"c"}`: &ScheduleVersionChange{},
		permissions:                              &Permissions{},
		" " + permissions:                        &PermissionOverrides{},
	} {
		require.NoError(t, json.Unmarshal([]byte(stored), into))
		again, err := json.Marshal(into)
		require.NoError(t, err)
		assert.JSONEq(t, stored, string(again))
	}
}

const permissions = `{"scheduledTasks":true,"schedules":"READ","agents":"READ","flows":"READ","dashboards":"READ","databases":"READ","knowledge":"READ","scripts":"READ"}`
