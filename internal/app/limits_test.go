package app_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/99designs/gqlgen/graphql/introspection"
	"github.com/gorilla/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"belfry/internal/app/apptest"
)

func TestCostlyQueriesAreRefusedBeforeTheyAreValidated(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	for _, c := range []*apptest.Client{s.Anonymous(), s.Client} {
		for _, query := range []string{
			`{ __schema { types { ` + strings.Repeat("a", 1000<<10) + `: name } } }`,
			`{ __schema { types { a: fields { name } b: fields { name } } } }`,
			`{ viewer { ` + strings.Repeat("id ", 150_000) + `} }`,
			`{ viewer { ` + strings.Repeat("id ", 2000) + `} }`,
			`{ viewer { id } } fragment unused on User { ` + strings.Repeat("id ", 2000) + `}`,
		} {
			assert.Equal(t, "LIMIT_EXCEEDED", c.Refused(query).Code, "%.60s", query)
		}
		assert.NotEmpty(t, c.Do(introspection.Query).Get("__schema.types").Array())
	}
}

func TestAnAnswerHasASizeAndASocketANumberOfSubscriptions(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	large := apptest.NewReceiver(t, func(_ int, w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, strings.Repeat("x", 1<<20))
	})
	id := s.RunNow(s.CreateSchedule(obj{"target": large.Target()}))
	s.AwaitRun(id, "COMPLETED")
	var aliases string
	for i := range 40 {
		aliases += fmt.Sprintf("a%d: result ", i)
	}
	assert.Contains(t, s.Refused(`query($id: ID!) { run(id: $id) { `+aliases+` } }`, obj{"id": id}).Message, "32 MiB")

	dialer := websocket.Dialer{Subprotocols: []string{"graphql-transport-ws"}}
	socket, _, err := dialer.Dial("ws"+strings.TrimPrefix(s.URL, "http")+"/graphql", http.Header{"Authorization": {"Bearer " + s.Token}})
	require.NoError(t, err)
	defer socket.Close()
	require.NoError(t, socket.WriteJSON(obj{"type": "connection_init"}))
	for i := range 201 {
		require.NoError(t, socket.WriteJSON(obj{"id": fmt.Sprint(i), "type": "subscribe", "payload": obj{"query": "subscription { scheduleChanged { id } }"}}))
	}
	require.NoError(t, socket.SetReadDeadline(time.Now().Add(apptest.Patience)))
	for message := []byte(nil); !bytes.Contains(message, []byte("LIMIT_EXCEEDED")); {
		_, message, err = socket.ReadMessage()
		require.NoError(t, err)
	}
}

func TestExpressionsAndQueriesStopAtTheirLimits(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	database := salesDatabase(s.Client)
	deep := apptest.NewReceiver(t, func(_ int, w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, strings.Repeat("[", 9999)+strings.Repeat("]", 9999))
	})
	sql := func(query string) obj { return obj{"sql": obj{"databaseId": database, "query": query}} }
	run := func(name string, action obj) string {
		flowID := createNamed(s.Client, "Flow", obj{"name": name, "steps": []obj{{"key": "a", "action": action}}})
		s.CreateSchedule(obj{"trigger": onEvent(name), "target": obj{"flowId": flowID}})
		return s.Do(`mutation($name: String!, $payload: JSON) { publishEvent(name: $name, payload: $payload) { id } }`,
			obj{"name": name, "payload": obj{"n": 100_000, "text": strings.Repeat("x", 100_000)}}).Get("publishEvent.0.id").Str
	}
	for name, action := range map[string]obj{
		"sorted":   {"condition": obj{"expression": `len(sortBy(1..event.n, event.text + "x")) > 0`}},
		"filtered": {"condition": obj{"expression": `len(filter(1..event.n, upper(event.text) != "")) > 0`}},
		"wide":     sql("SELECT " + strings.Repeat("hex(randomblob(500000)), ", 499) + "1"),
	} {
		assert.Regexp(t, `limit of \d+ MiB`, s.AwaitRun(run(name, action), "FAILED").Get("reason.message").Str, name)
	}
	assert.Equal(t, "[[[", s.AwaitRun(run("deep", obj{"http": obj{"method": "GET", "url": deep.URL}}), "COMPLETED").Get("data.body").Str[:3])
}

// zipped is an Office file of the given parts.
func zipped(t *testing.T, parts map[string]string) string {
	var file strings.Builder
	archive := zip.NewWriter(&file)
	for name, content := range parts {
		part, err := archive.Create(name)
		require.NoError(t, err)
		_, err = io.WriteString(part, content)
		require.NoError(t, err)
	}
	require.NoError(t, archive.Close())
	return file.String()
}

func TestSmallFilesThatUnfoldWithoutEndAreRefused(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	workbook := zipped(t, map[string]string{
		"_rels/.rels":     `<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships"><Relationship Id="r" Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/officeDocument" Target="xl/workbook.xml"/></Relationships>`,
		"xl/workbook.xml": `<workbook xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"><sheets><sheet name="A" sheetId="1"/></sheets></workbook>`,
		"xl/styles.xml":   `<styleSheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"><cellXfs>` + strings.Repeat("<xf/>", 20_000_000) + "</cellXfs></styleSheet>",
	})
	refusal := s.Refused(`mutation($file: ID!) { importTables(input: {name: "X", uploadId: $file}) { database { id } } }`,
		obj{"file": uploadFile(s.Client, "x.xlsx", workbook)})
	assert.Equal(t, "LIMIT_EXCEEDED", refusal.Code, refusal)
	document := zipped(t, map[string]string{"word/document.xml": "<document" + strings.Repeat(` a=""`, 15_000_000) + "/>"})
	assert.Equal(t, "LIMIT_EXCEEDED", s.Refused(`mutation($file: ID!) { addDocument(input: {uploadId: $file}) { id } }`,
		obj{"file": uploadFile(s.Client, "x.docx", document)}).Code)
}
