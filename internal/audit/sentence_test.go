package audit

import (
	"testing"

	"github.com/vektah/gqlparser/v2"
	"github.com/vektah/gqlparser/v2/ast"
)

func TestSentence(t *testing.T) {
	for _, c := range []struct{ action, details, want string }{
		{"deleteMcpServer", ``, "Deleted the MCP server “Ada”"},
		{"signIn", ``, "Signed in"},
		{"updateUser", `{"input":{"name":"Ada"}}`, "Changed the user “Ada”"},
		{"updateUser", `{"input":{"disabled":true,"admin":false}}`, "Disabled the user “Ada”"},
		{"updateUser", `{"input":{"admin":false}}`, "Took the admin right from “Ada”"},
		{"setGrants", `{"grants":[]}`, "Stopped sharing “Ada”"},
		{"setGrants", `{"grants":[{"groupId":"grp_1"},{"userId":"usr_2"}]}`, "Shared “Ada” with usr_2, grp_1"},
		{"transferOwnership", `{"toUserId":"usr_2"}`, "Transferred all that Ada owns to usr_2"},
		{"transferOwnership", `{"toUserId":"usr_2","resourceIds":["sch_1"]}`, "Transferred sch_1 from Ada to usr_2"},
	} {
		got := Sentence(Entry{Action: c.action, ResourceName: "Ada", Details: []byte(c.details)}).String()
		if got != c.want {
			t.Errorf("%s %s: got %q, want %q", c.action, c.details, got, c.want)
		}
	}
}

func TestDetailsHideAllTextThatIsNotKnownToBeSafe(t *testing.T) {
	schema := gqlparser.MustLoadSchema(&ast.Source{Input: `
		input Header { name: String, value: String }
		input Hook { name: String, retries: Int, url: String, headers: [Header!] }
		type Query { save(id: ID, token: String, input: Hook): ID }`})
	got := details(schema, schema.Query.Fields.ForName("save").Arguments, map[string]any{
		"id":    "chn_1",
		"token": "secret",
		"input": map[string]any{
			"name": "Hook", "retries": 3, "url": "https://example.com/secret",
			"headers": []any{map[string]any{"name": "X-Key", "value": "secret"}},
		},
	})
	want := `{"id":"chn_1","input":{"headers":[{"name":"X-Key","value":"…"}],"name":"Hook","retries":3,"url":"…"},"token":"…"}`
	if string(got) != want {
		t.Errorf("got %s", got)
	}
}
