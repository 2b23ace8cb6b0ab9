package importer

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"belfry/internal/source/charset"
)

func sample(t testing.TB, name string) string {
	content, err := os.ReadFile("testdata/" + name)
	require.NoError(t, err)
	return string(content)
}

// triggers returns each schedule's trigger on one line, such as "cron 0 9 * * * UTC".
func triggers(r *Result) []string {
	var all []string
	for _, schedule := range r.Document["schedules"] {
		if cron, ok := schedule["trigger"].(object)["cron"].(object); ok {
			all = append(all, fmt.Sprint(cron["expression"], " ", cron["timeZone"]))
		} else {
			interval := schedule["trigger"].(object)["interval"].(object)
			all = append(all, fmt.Sprint(interval["every"], " ", interval["anchor"]))
		}
	}
	return all
}

func notes(r *Result) string {
	text, _ := json.Marshal(r.Notes)
	return string(text)
}

func TestCrontab(t *testing.T) {
	t.Parallel()
	r := Crontab(sample(t, "crontab"), CrontabOptions{TimeZone: "Europe/Berlin", Pool: "Office"})
	assert.Equal(t, []string{"30 2 * * * Europe/Berlin", "0 9 * * mon-fri Asia/Seoul", "@daily Asia/Seoul"}, triggers(r))
	first := r.Document["schedules"][0]
	assert.Equal(t, []any{"/opt/export --day $(date +%F)", "Nightly export", true}, []any{first["name"], first["description"], first["paused"]})
	assert.Equal(t, object{"script": object{"script": first["name"], "pool": "Office"}}, first["target"])
	assert.Equal(t, "bash", r.Document["scripts"][0]["interpreter"])
	require.Len(t, r.Notes, 2)
	assert.Regexp(t, `"line 2","message":"MAILTO.*"line 12","message":"@reboot.*"skipped":true`, notes(r))
}

func TestAScriptDoesWhatCronWould(t *testing.T) {
	t.Parallel()
	for source, want := range map[string]string{
		"A=first\nA = \"it's $HOME\"\n* * * * * echo \"$A\"":   "it's $HOME\n",
		`* * * * * echo 100\% && cat # a remark%it's $x%two\%`: "100%\nit's $x\ntwo%\n",
		"HOME=/\n-* * * * * pwd":                               "/\n",
		"17 * * * * root echo 'two  blanks'":                   "two  blanks\n",
	} {
		out, err := exec.Command("sh", "-c", Crontab(source, CrontabOptions{}).Document["scripts"][0]["source"].(string)).CombinedOutput()
		require.NoError(t, err, "%s", out)
		assert.Equal(t, want, string(out))
	}
}

func TestCrontabListsWhatItLeaves(t *testing.T) {
	t.Parallel()
	for source, says := range map[string]string{
		"0 25 * * * job":                 "hour",
		"0 9 * * *":                      "five time fields",
		"0 0 9 * * * job":                "five time fields",
		"0 9 */2 * 1 job":                "both",
		"some stray text on a line here": "not a valid",
		"CRON_TZ=Mars\n0 9 * * * job":    "time zone",
	} {
		r := Crontab(source, CrontabOptions{})
		assert.Empty(t, r.Document, source)
		assert.Regexp(t, says+`.*"skipped":true`, notes(r))
	}
	r := Crontab("@hourly www-data job\n@daily www-data job", CrontabOptions{System: true})
	assert.Equal(t, []any{"job", "job (2)"}, []any{r.Document["schedules"][0]["name"], r.Document["schedules"][1]["name"]})
	assert.Regexp(t, "www-data.*taken as UTC", notes(r))
}

func TestACrontabReadsTheSameHoweverItIsSaved(t *testing.T) {
	t.Parallel()
	clean := sample(t, "crontab")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	require.NoError(t, err)
	for _, variant := range []string{strings.ReplaceAll(clean, "\n", " \r\n"), "\ufeff" + clean, utf16, strings.Replace(clean, "30 2 *", " 30\t2  *", 1)} {
		decoded, err := charset.Reader(strings.NewReader(variant), "")
		require.NoError(t, err)
		text, err := io.ReadAll(decoded)
		require.NoError(t, err)
		assert.Equal(t, Crontab(clean, CrontabOptions{}), Crontab(string(text), CrontabOptions{}))
	}
}

func TestN8NWorkflow(t *testing.T) {
	t.Parallel()
	one := sample(t, "workflow.json")
	for _, source := range []string{one, "[" + one + "]", `{"data": [` + one + "]}"} {
		r, err := N8N(source, N8NOptions{TimeZone: "UTC", Target: object{"flow": "Report"}})
		require.NoError(t, err)
		assert.Equal(t, []string{"30 9 * * 1,3 Europe/Berlin", "*/45 * * * * Europe/Berlin"}, triggers(r))
		assert.Equal(t, object{"flow": "Report"}, r.Document["schedules"][1]["target"])
		assert.Contains(t, notes(r), "not these nodes: Post to chat")
	}
	for source, says := range map[string]string{"{\n\"nodes\": [,]}": "line 2", `{"a": 1}`: "not an n8n workflow", "": "line 1"} {
		_, err := N8N(source, N8NOptions{})
		assert.ErrorContains(t, err, says)
	}
}

func TestN8NRules(t *testing.T) {
	t.Parallel()
	for rule, want := range map[string]struct{ trigger, says string }{
		`{}`:                      {"0 0 * * * America/New_York", ""},
		`{"triggerAtHour": "07"}`: {"0 7 * * * America/New_York", ""},
		`{"field": "seconds"}`:    {"30s clock", ""},
		`{"field": "weeks"}`:      {"0 0 * * 0 America/New_York", ""},
		`{"field": "hours", "hoursInterval": 6, "triggerAtMinute": 5}`:   {"5 */6 * * * America/New_York", ""},
		`{"field": "hours", "hoursInterval": 5}`:                         {"5h activation", "moment that you resume"},
		`{"field": "weeks", "weeksInterval": 2, "triggerAtDay": [5]}`:    {"14d activation", "Friday"},
		`{"field": "months", "monthsInterval": 3}`:                       {"0 0 1 */3 * America/New_York", "January"},
		`{"field": "cronExpression", "expression": "=30 0 9 * * 1-5"}`:   {"30 0 9 * * 1-5 America/New_York", ""},
		`{"field": "cronExpression", "expression": "={{ $vars.when }}"}`: {"", "computed"},
		`{"field": "minutes", "minutesInterval": "={{ 5 }}"}`:            {"", "fixed whole number"},
		`{"field": "minutes", "minutesInterval": 0}`:                     {"", "not possible"},
		`{"field": "weeks", "weeksInterval": 2, "triggerAtDay": [1, 5]}`: {"", "no counterpart"},
		`{"field": "months", "monthsInterval": 5}`:                       {"", "no counterpart"},
	} {
		r, err := N8N(`{"nodes": [{"type": "n8n-nodes-base.scheduleTrigger", "parameters": {"rule": {"interval": [`+rule+`]}}}]}`, N8NOptions{})
		require.NoError(t, err)
		assert.Equal(t, want.trigger, strings.Join(triggers(r), ""), rule)
		assert.Contains(t, notes(r), want.says, rule)
		assert.Equal(t, want.trigger == "", r.Notes[0].Skipped, rule)
	}
}

func FuzzCrontab(f *testing.F) {
	for line := range strings.Lines(sample(f, "crontab")) {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		r := Crontab(line, CrontabOptions{TimeZone: "UTC"})
		trimmed := strings.TrimSpace(line)
		if trimmed != "" && trimmed[0] != '#' && !strings.ContainsAny(trimmed, "\r\n") && !assignment.MatchString(trimmed) {
			require.True(t, len(r.Document["schedules"]) == 1 || r.Notes[0].Skipped, "a job is imported or listed")
		}
	})
}

func FuzzN8N(f *testing.F) {
	f.Add(sample(f, "workflow.json"))
	f.Fuzz(func(t *testing.T, source string) {
		if r, err := N8N(source, N8NOptions{}); err == nil {
			require.NotZero(t, len(r.Document["schedules"])+len(r.Notes), "a workflow is imported or listed")
		}
	})
}

func TestOlderNodesAndStepsKeepTheirTicks(t *testing.T) {
	sample, err := os.ReadFile("testdata/n8n-cron-node.json")
	require.NoError(t, err)
	node := func(kind, parameters string) string {
		return `{"nodes":[{"name":"T","type":"n8n-nodes-base.` + kind + `","parameters":` + parameters + `}]}`
	}
	for source, want := range map[string]string{
		string(sample): "30 8 * * *",
		node("cron", `{"triggerTimes":{"item":[{"mode":"everyWeek","weekday":"5"}]}}`):              "0 14 * * 5",
		node("cron", `{"triggerTimes":{"item":[{"mode":"everyX","unit":"minutes","value":10}]}}`):   "*/10 * * * *",
		node("interval", `{"interval":90,"unit":"minutes"}`):                                        "1h30m",
		node("scheduleTrigger", `{"rule":{"interval":[{"field":"minutes","minutesInterval":45}]}}`): "*/45 * * * *",
	} {
		result, err := N8N(source, N8NOptions{})
		require.NoError(t, err)
		require.Len(t, result.Document["schedules"], 1, result.Notes)
		assert.Contains(t, fmt.Sprint(result.Document["schedules"][0]["trigger"]), ":"+want)
	}
}

func TestMailtoAndAUserColumn(t *testing.T) {
	result := Crontab("MAILTO=ops@example.com\n0 9 * * * www-data php /srv/job.php\nMAILTO=\"\"\n0 9 * * * php /srv/job.php\n", CrontabOptions{TimeZone: "UTC", MailChannel: "Mail"})
	assert.Equal(t, []any{object{"channel": "Mail", "recipients": []any{"ops@example.com"}}}, result.Document["schedules"][0]["notifications"])
	assert.Nil(t, result.Document["schedules"][1]["notifications"])
	require.Len(t, result.Notes, 1)
	assert.Contains(t, result.Notes[0].Message, "--system")
}
