package cli_test

import (
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/cookiejar"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/oauth2-proxy/mockoidc"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"belfry/internal/app/apptest"
	"belfry/internal/channel/channeltest"
	"belfry/internal/db/dbtest"
)

// mailStandIns points the mail channel of a guide at a mailbox.
func mailStandIns(box *channeltest.Mailbox) map[string]string {
	return map[string]string{
		"smtp.example.com":   "127.0.0.1",
		"port: 587":          fmt.Sprintf("port: %d", box.Port),
		"security: starttls": "security: none",
		"your password":      channeltest.Password,
	}
}

func awaitReady(c *apptest.Client) {
	c.Until("the server is ready", func() bool {
		response, err := http.Get(c.URL + "/readyz")
		if err != nil {
			return false
		}
		require.NoError(c.T, response.Body.Close())
		return response.StatusCode == http.StatusOK
	})
}

func awaitDevice(c *apptest.Client) {
	c.Until("the device is online", func() bool { return c.Do(`{ devices { online } }`).Get("devices.0.online").Bool() })
}

func scheduleNamed(c *apptest.Client, name string) gjson.Result {
	schedules := c.Do(`{ schedules { nodes { id name state policy { overlap } } } }`)
	return schedules.Get(fmt.Sprintf("schedules.nodes.#(name==%q)", name))
}

func TestGuideToADatabaseReport(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	box := channeltest.StartMailbox(t, nil, false)
	shop := filepath.Join(t.TempDir(), "shop.db")
	require.NoError(t, os.WriteFile(shop, nil, 0o600))
	standIns := mailStandIns(box)
	standIns["postgres://reader:password@db.example.com/shop"] = "sqlite://" + shop
	guide := readGuide(t, "database-report", standIns)
	guide.connect(s)

	guide.follow("Load the sample data")
	guide.follow("how to send mail")
	guide.follow("Describe the report")
	guide.follow("who gets it")
	guide.follow("Run it now")

	s.Until("both mails arrive", func() bool { return len(box.Mails()) == 2 })
	subjects := map[string]string{}
	for _, mail := range box.Mails() {
		subjects[mail.To] = mail.Subject
		var extensions []string
		for name := range mail.Parts {
			extensions = append(extensions, filepath.Ext(name))
		}
		assert.Subset(t, extensions, []string{".xlsx", ".pdf", ".html"})
	}
	assert.Equal(t, map[string]string{
		"nora@example.com":   "Last week's sales in the North",
		"walter@example.com": "Last week's sales in the West",
	}, subjects)

	guide.follow("Use your own database")
	assert.Contains(t, s.Do(`{ databases { name } }`).Get("databases.#.name").Value(), "Shop")
}

func TestGuideToAReportFromASheet(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	box := channeltest.StartMailbox(t, nil, false)
	var amount atomic.Int64
	amount.Store(120)
	sheets := apptest.NewReceiver(t, func(_ int, w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/csv")
		day := time.Now().AddDate(0, 0, -3).Format("02/01/2006")
		_, _ = fmt.Fprintf(w, "Day,Product,Amount\n%[1]s,Tea,€%[2]d\n%[1]s,Coffee,€345\n", day, amount.Load())
	})
	standIns := mailStandIns(box)
	standIns["https://docs.google.com"] = sheets.URL
	guide := readGuide(t, "sheet-report", standIns)
	guide.connect(s)

	guide.follow("Link the Sheet")
	guide.follow("Describe the report")
	guide.follow("Have it mailed")
	assert.Contains(t, guide.follow("Run it now"), "465")
	assert.Equal(t, "/spreadsheets/d/YOUR_SHEET/export?format=csv&gid=0", sheets.Calls()[0].Path)
	s.Until("the mail arrives", func() bool { return len(box.Mails()) == 1 })
	assert.Equal(t, "nora@example.com", box.Mails()[0].To)

	amount.Store(220)
	assert.Contains(t, guide.follow("Change the Sheet"), "565")
}

func TestGuideToMovingACrontab(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	s.Stop()
	guide := readGuide(t, "crontab", nil)
	guide.connect(s)

	guide.leaveRunning(guide.next("Let the server run scripts"))
	awaitReady(s.Client)
	awaitDevice(s.Client)
	guide.follow("Save the crontab")
	guide.follow("Import it")
	imported := scheduleNamed(s.Client, "df -h /")
	assert.Equal(t, "PAUSED", imported.Get("state").Str)

	assert.Contains(t, guide.follow("Try a job"), "Mounted on")
	guide.follow("Switch over")
	assert.Equal(t, "ACTIVE", scheduleNamed(s.Client, "wc -l /etc/passwd").Get("state").Str)

	assert.Contains(t, guide.follow("Improve on cron"), "completed", "the history is kept")
	renamed := scheduleNamed(s.Client, "Check the disk")
	assert.Equal(t, imported.Get("id").Str, renamed.Get("id").Str)
	assert.Equal(t, `["ACTIVE","SKIP"]`, renamed.Get("[state,policy.overlap]").Raw)
}

func TestGuideToScriptsOnDevices(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	guide := readGuide(t, "devices", map[string]string{"https://belfry.example.com": s.URL, "belfry_runner_…": "$COPIED_TOKEN"})
	guide.connect(s)

	guide.follow("Create a pool")
	pool := s.Do(`{ pools { id } }`).Get("pools.0.id").Str
	enrolled := s.Do(`mutation($pool: ID) { enrollDevice(input: {name: "Desk 1", poolId: $pool}) { token } }`, obj{"pool": pool})
	guide.export("COPIED_TOKEN=" + enrolled.Get("enrollDevice.token").Str)
	guide.leaveRunning(guide.next("Start the runner"))
	awaitDevice(s.Client)
	guide.follow("Write the script")

	assert.Regexp(t, `Counted 2 items in Hamburg on \d{4}-\d\d-\d\d`, guide.follow("Run it now"))
	runs := s.Do(`query($id: ID!) { runs(filter: {scheduleId: $id, statuses: [COMPLETED]}) { nodes { attachments { name } } } }`,
		obj{"id": scheduleNamed(s.Client, "Evening stock count").Get("id").Str})
	assert.Equal(t, `["stock.csv"]`, runs.Get("runs.nodes.0.attachments.#.name").Raw)
}

func TestGuideToOnCall(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	pager := apptest.NewReceiver(t, nil)
	var down atomic.Bool
	shop := apptest.NewReceiver(t, func(_ int, w http.ResponseWriter, _ *http.Request) {
		if down.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	})
	guide := readGuide(t, "on-call", map[string]string{
		"https://shop.example.com": shop.URL,
		"pagerDuty: {":             fmt.Sprintf("pagerDuty: {apiUrl: %q, ", pager.URL),
	})
	guide.connect(s)
	// awaitEvent returns the first event at PagerDuty that has the action and mentions the text.
	awaitEvent := func(action, text string) (event gjson.Result) {
		s.Until("PagerDuty is told to "+action+" "+text, func() bool {
			return slices.ContainsFunc(pager.Calls(), func(call apptest.Call) bool {
				event = gjson.Parse(call.Body)
				return event.Get("event_action").Str == action && strings.Contains(call.Body, text)
			})
		})
		return event
	}
	checkTwice := func() { guide.run(strings.Repeat("belfry schedule run 'Shop is down' --wait\n", 2)) }

	guide.follow("Send alerts to the pager")
	guide.follow("Watch the shop")
	guide.follow("Expect a call from the backup job")
	assert.Empty(t, pager.Calls())
	hook := s.Do(`mutation($id: ID!) { createInboundHook(scheduleId: $id) { url } }`,
		obj{"id": scheduleNamed(s.Client, "Nightly backup").Get("id").Str})
	guide.export("ADDRESS=" + hook.Get("createInboundHook.url").Str)
	guide.follow("Try the pager")
	down.Store(true)
	checkTwice()
	drill := awaitEvent("trigger", "Nightly backup")
	outage := awaitEvent("trigger", "Shop is down")

	guide.follow("End the drill")
	down.Store(false)
	checkTwice()
	awaitEvent("resolve", drill.Get("dedup_key").Str)
	awaitEvent("resolve", outage.Get("dedup_key").Str)
	guide.follow("When you are paged")
}

// signInWith signs a person in at the provider, and returns a function that sends GraphQL with their session.
func signInWith(s *apptest.Server, provider *mockoidc.MockOIDC, email string, groups ...string) func(query string) gjson.Result {
	provider.QueueUser(&mockoidc.MockUser{Subject: email, Email: email, EmailVerified: true, Groups: groups})
	cookies, err := cookiejar.New(nil)
	require.NoError(s.T, err)
	browser := &http.Client{Jar: cookies}
	response, err := browser.Get(s.URL + "/auth/oidc/start")
	require.NoError(s.T, err)
	require.NoError(s.T, response.Body.Close())

	return func(query string) gjson.Result {
		response, err := browser.Post(s.URL+"/graphql", "application/json", strings.NewReader(fmt.Sprintf(`{"query": %q}`, query)))
		require.NoError(s.T, err)
		body, err := io.ReadAll(response.Body)
		require.NoError(s.T, err)
		require.NoError(s.T, response.Body.Close())
		require.False(s.T, gjson.GetBytes(body, "errors").Exists(), "%s", body)
		return gjson.GetBytes(body, "data")
	}
}

func TestGuideToSingleSignOn(t *testing.T) {
	t.Parallel()
	provider, err := mockoidc.Run()
	require.NoError(t, err)
	t.Cleanup(func() { _ = provider.Shutdown() })
	erp := apptest.NewReceiver(t, nil)
	guide := readGuide(t, "single-sign-on", map[string]string{
		"https://login.example.com": provider.Issuer(),
		"your-client-id":            provider.ClientID,
		"your-client-secret":        provider.ClientSecret,
		"https://erp.example.com":   erp.URL,
	})

	guide.follow("Turn single sign-on on")
	_, settings, _ := strings.Cut(guide.file("belfry.env"), "\n")
	s := apptest.New(t, strings.Fields(settings)...)
	guide.connect(s)
	guide.follow("Create the group")

	const visible = `{ viewer { admin } schedules { nodes { name } } }`
	const summary = "[viewer.admin,schedules.nodes.#.name]"
	accountant := signInWith(s, provider, "grace@example.com", "finance")
	assert.Equal(t, `[false,["Close the month"]]`, accountant(visible).Get(summary).Raw)
	shared := scheduleNamed(s.Client, "Close the month").Get("id").Str
	started := accountant(fmt.Sprintf(`mutation { runNow(scheduleId: %q) { id } }`, shared))
	s.AwaitRun(started.Get("runNow.id").Str, "COMPLETED")
	assert.Equal(t, "/close", erp.Calls()[0].Path)

	assert.Equal(t, `[false,[]]`, signInWith(s, provider, "sam@example.com", "sales")(visible).Get(summary).Raw)
	assert.True(t, signInWith(s, provider, "ada@example.com", "belfry-admins")(visible).Get("viewer.admin").Bool())
	moved := signInWith(s, provider, "grace@example.com", "sales")
	assert.Equal(t, `[false,[]]`, moved(visible).Get(summary).Raw)
}

func TestGuideToProduction(t *testing.T) {
	t.Parallel()
	database := dbtest.EmptyPostgres(t)
	box := channeltest.StartMailbox(t, nil, false)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	address := listener.Addr().String()
	require.NoError(t, listener.Close())
	standIns := mailStandIns(box)
	maps.Copy(standIns, map[string]string{
		"127.0.0.1:8080":                                   address,
		"https://belfry.example.com":                       "http://" + address,
		"postgres://belfry:password@db.example.com/belfry": database.URL,
	})
	guide := readGuide(t, "production", standIns)

	guide.follow("Write the settings")
	// This is what the systemd unit does.
	guide.leaveRunning("set -a; . ./belfry.env; BELFRY_DATA_DIR=state exec belfry serve")
	admin := &apptest.Client{T: t, URL: "http://" + address}
	awaitReady(admin)
	assert.Contains(t, guide.follow("Create the first admin"), admin.URL+"/password#")
	admin.Token = guide.run(`printf %s "$BELFRY_TOKEN"`)

	guide.follow("Have failures mailed")
	broken := apptest.NewReceiver(t, func(_ int, w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNotFound) })
	admin.RunNow(admin.CreateSchedule(obj{"name": "Sync", "target": broken.Target()}))
	admin.Until("the failure is mailed", func() bool { return len(box.Mails()) > 0 })
	assert.Equal(t, "ada@example.com", box.Mails()[0].To)
	assert.Contains(t, box.Mails()[0].Subject, "Sync")

	assert.Contains(t, guide.follow("Monitor it"), "belfry_database_up 1")

	guide.run("belfry schedule run Backup --wait")
	assert.NotEmpty(t, guide.run("ls state/backups"))
	guide.follow("Try a backup")
	restored := guide.run("BELFRY_DATABASE_URL= BELFRY_DATA_DIR=drill belfry user reset --email ada@example.com")
	assert.Contains(t, restored, "/password#", "the copy has the admin")
}
