package app_test

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"mime"
	"net"
	"net/http"
	"net/netip"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"
	"github.com/emersion/go-imap/v2/imapserver"
	"github.com/emersion/go-imap/v2/imapserver/imapmemserver"
	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"belfry/internal/app/apptest"
	"belfry/internal/channel/channeltest"
	"belfry/internal/llm/llmtest"
)

// changing answers with what was stored last, and fails while that is empty.
func changing(t *testing.T, mediaType string) (*apptest.Receiver, func(string)) {
	var body atomic.Value
	return apptest.NewReceiver(t, func(_ int, w http.ResponseWriter, r *http.Request) {
		content := body.Load().(string)
		if content == "" {
			http.Error(w, "broken", http.StatusInternalServerError)
			return
		}
		w.Header().Set("Content-Type", mediaType)
		w.Header().Set("ETag", fmt.Sprintf(`"%x"`, sha256.Sum256([]byte(content))))
		http.ServeContent(w, r, "", time.Time{}, strings.NewReader(content))
	}), func(content string) { body.Store(content) }
}

func watching(watch obj, more ...obj) obj {
	return lo.Assign(append([]obj{{"target": obj{"watch": watch}, "policy": obj{"maxRetries": 0}}}, more...)...)
}

// news checks once, and returns what the watch tells: nothing for a quiet check.
func news(c *apptest.Client, id string) string {
	c.T.Helper()
	run := c.AwaitRun(c.RunNow(id), "COMPLETED")
	assert.Equal(c.T, run.Get("result").Str == "", run.Get("reason.code").Str == "quiet", run.Raw)
	return run.Get("result").Str
}

func TestAWatchSpeaksWhenItsConditionTurns(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		source, set := changing(t, "application/json")
		slack, notification := chatChannel(s, "slack")
		pager := apptest.NewReceiver(t, nil)
		paging := obj{"when": "FAILURE", "channelId": createChannel(s, "Pager", obj{"pagerDuty": obj{"routingKey": "key1", "apiUrl": pager.URL}})}
		watch := obj{"source": obj{"http": obj{"method": "GET", "url": source.URL}}, "condition": "body.refunds > 20", "checks": 2}
		id := s.CreateSchedule(watching(watch, obj{"notifications": []obj{notification, paging}}))
		for _, step := range []struct {
			refunds int
			says    string
			alarms  int64
		}{{3, "", 0}, {21, "", 0}, {4, "", 0}, {22, "", 0}, {23, `Alarm.*23`, 1}, {24, "", 1}, {5, `Recovered.*5`, 0}, {6, "", 0}} {
			set(fmt.Sprintf(`{"refunds": %d}`, step.refunds))
			assert.Regexp(t, cmp.Or(step.says, "^$"), news(s.Client, id), step)
			assert.Equal(t, step.alarms == 1, scheduleField(s.Client, id, "alarm").Get("alarm").Bool(), step)
			s.Until("the counter follows", func() bool { return s.Do(`{ health { alarms } }`).Get("health.alarms").Int() == step.alarms })
		}
		s.Until("both were told", func() bool { return len(slack.Accepted()) == 2 && len(pager.Calls()) == 2 })
		opened, closed := gjson.Parse(pager.Calls()[0].Body), gjson.Parse(pager.Calls()[1].Body)
		assert.Equal(t, "[Test] Alarm: body.refunds > 20 (body.refunds = 23)", opened.Get("payload.summary").Str)
		assert.Equal(t, `["trigger","key1"]`, opened.Get("[event_action,routing_key]").Raw)
		assert.Equal(t, `["resolve",`+opened.Get("dedup_key").Raw+`]`, closed.Get("[event_action,dedup_key]").Raw)
		assert.Equal(t, int64(2), s.Do(`query($id: ID) { runs(filter: {scheduleId: $id, quiet: false, due: true}) { totalCount } }`, obj{"id": id}).Get("runs.totalCount").Int())
		marks := s.Do(`query($id: ID!) { timelineGantt(window: {zoom: MONTH}, filter: {ids: [$id]}) { rows { marks { warnings } } } }`, obj{"id": id}).Get("timelineGantt.rows.0.marks")
		assert.NotEmpty(t, marks.Array())
		assert.False(t, marks.Get("#(warnings>0)").Exists(), "a quiet check is no warning")

		tried := s.Do(`mutation($watch: WatchTargetInput!) { tryWatch(watch: $watch) { holds values } }`, obj{"watch": watch}).Get("tryWatch")
		assert.False(t, tried.Get("holds").Bool())
		assert.Contains(t, tried.Get("values").Str, "6")
		set(`{"renamed": 1}`)
		assert.Contains(t, s.AwaitRun(s.RunNow(id), "FAILED").Get("reason.message").Str, "empty or missing")
		set(`{"refunds": 1}`)
		assert.Empty(t, news(s.Client, id))
		s.Until("a quiet check ends the incident", func() bool { return len(pager.Calls()) == 4 && strings.Contains(pager.Calls()[3].Body, "resolve") })

		createNamed(s.Client, "Variable", obj{"name": "GOOD", "value": "200"})
		down := s.CreateSchedule(watching(obj{"source": watch["source"], "condition": "status != vars.GOOD"}))
		assert.Empty(t, news(s.Client, down))
		set("")
		assert.Regexp(t, `Alarm.*500`, news(s.Client, down))
	})
}

func TestEachKindOfSourceTellsOnlyWhatIsNew(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	for name, c := range map[string]struct {
		mediaType, frame, item, between string
		watch                           obj
	}{
		"RSS":       {"application/rss+xml", `<rss version="2.0"><channel>%s</channel></rss>`, `<item><guid>%s</guid><title>%[1]s</title></item>`, "", nil},
		"Atom":      {"text/xml", `<feed xmlns="http://www.w3.org/2005/Atom">%s</feed>`, `<entry><id>%s</id><title>%[1]s</title></entry>`, "", nil},
		"JSON Feed": {"application/json", `{"version":"https://jsonfeed.org/version/1.1","items":[%s]}`, `{"id":"%s","title":"%[1]s"}`, ",", nil},
		"JSON":      {"application/json", `{"data":{"list":[%s]}}`, `{"id":"%s"}`, ",", obj{"itemsPath": "data.list"}},
		"page":      {"text/html", `<script>x</script>%s`, `<p>%s</p>`, "", obj{}},
		"selector":  {"text/html", `<h1>Offers</h1><ul>%s</ul>`, `<li class="offer">%s</li>`, "", obj{"selector": ".offer"}},
	} {
		source, set := changing(t, c.mediaType)
		from := lo.Ternary(c.watch == nil, obj{"feed": obj{"url": source.URL}}, obj{"http": obj{"method": "GET", "url": source.URL}})
		id := s.CreateSchedule(watching(lo.Assign(c.watch, obj{"source": from})))
		after := func(items ...string) string {
			set(fmt.Sprintf(c.frame, strings.Join(lo.Map(items, func(item string, _ int) string { return fmt.Sprintf(c.item, item) }), c.between)))
			return strings.Join(regexp.MustCompile(`Äpfel|Birnen|감자`).FindAllString(news(s.Client, id), -1), " ")
		}
		assert.Empty(t, after("Äpfel"), name)
		assert.Equal(t, "Birnen", after("Birnen", "Äpfel"), name)
		assert.Empty(t, after("Birnen", "Äpfel"), name)
		assert.Equal(t, c.watch == nil, source.Calls()[2].Header.Get("If-None-Match") != "", name)
		set("")
		s.AwaitRun(s.RunNow(id), "FAILED")
		assert.Empty(t, after("Birnen"), name)
		assert.Equal(t, lo.Ternary(c.mediaType == "text/html", "Äpfel 감자", "감자"), after("Äpfel", "감자"), "%s: only a page's lines are news again", name)
	}
}

func TestAWatchFollowsPagesAndKeepsToTheGuard(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	source := apptest.NewReceiver(t, func(_ int, w http.ResponseWriter, r *http.Request) {
		if r.URL.RawQuery == "" {
			w.Header().Set("Link", `</?page=2>; rel="next"`)
		}
		_, _ = fmt.Fprintf(w, `[{"id":"at %s"}]`, r.URL.RawQuery)
	})
	const try = `mutation($source: WatchSourceInput!) { tryWatch(watch: {source: $source}) { count } }`
	address := obj{"http": obj{"method": "GET", "url": source.URL}}
	assert.Equal(t, int64(2), s.Do(try, obj{"source": address}).Get("tryWatch.count").Int())
	port, _ := strconv.Atoi(source.URL[strings.LastIndexByte(source.URL, ':')+1:])
	for _, from := range []obj{address, {"feed": obj{"url": source.URL}}, {"mailbox": obj{"host": "127.0.0.1", "port": port, "username": "a", "password": "b"}}} {
		assert.Contains(t, s.User("Bo").Refused(try, obj{"source": from}).Message, "private", from)
	}
	assert.Len(t, source.Calls(), 2)
}

func TestNewsIsNeitherLostNorToldTwiceWhenWhatWorksOnItFails(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		source, set := changing(t, "application/json")
		model := llmtest.Script(t, llmtest.Refuse(400, "no"), llmtest.Say("Digest."))
		id := s.CreateSchedule(watching(obj{"source": obj{"http": obj{"method": "GET", "url": source.URL}}, "then": obj{"modelId": s.CreateModel(model)}}, obj{"prompt": "Sum up {{news}}"}))
		set(`[{"id":1,"state":"open"}]`)
		assert.Empty(t, news(s.Client, id))
		assert.Empty(t, model.Requests())

		set(`[{"id":1,"state":"closed"}]`)
		failed := s.RunNow(id)
		s.AwaitRun(failed, "FAILED")
		assert.Equal(t, "Digest.", news(s.Client, id))
		assert.Contains(t, model.Requests()[1].Last().Text, "closed")
		assert.Empty(t, news(s.Client, id))
		again := s.Do(`mutation($id: ID!) { restartRun(id: $id) { id } }`, obj{"id": failed}).Get("restartRun.id").Str
		assert.Equal(t, "quiet", s.AwaitRun(again, "COMPLETED").Get("reason.code").Str)
		assert.Len(t, model.Requests(), 2)
	})
}

func TestAHeartbeatAlarmsOnSilenceAndOnFailure(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		id := s.CreateSchedule(watching(obj{"source": obj{"heartbeat": obj{"grace": 200}}}))
		address := s.Do(`mutation($id: ID!) { createInboundHook(scheduleId: $id) { url } }`, obj{"id": id}).Get("createInboundHook.url").Str
		ping := func(method, suffix string) int {
			response, _ := (&apptest.Client{T: t}).Request(method, address+suffix, nil)
			return response.StatusCode
		}
		ticks := 0
		tick := func() string {
			editSchedule(s.Client, id, obj{"trigger": obj{"once": time.Now().Add(time.Second)}})
			ticks++
			return awaitHistory(s, id, ticks, "COMPLETED")[ticks-1].Get("result").Str
		}
		assert.Equal(t, 200, ping(http.MethodGet, ""))
		assert.Empty(t, s.History(id, "RUNNING", "COMPLETED"))
		assert.Empty(t, tick())
		assert.Contains(t, tick(), "No ping came")
		assert.Equal(t, 200, ping(http.MethodHead, "/0"))
		assert.Contains(t, tick(), "Recovered")
		assert.Equal(t, 200, ping(http.MethodPost, "/start"))
		assert.Contains(t, tick(), "did not end in time")
		ping(http.MethodPost, "")
		assert.Contains(t, tick(), "Recovered")
		ping(http.MethodPost, "/fail")
		assert.True(t, alertsOf(s.Client, "WATCH_ALARM").Get("#(resolvedAt==~null)").Exists(), "a failure is told before the next tick")
		ping(http.MethodPost, "")
		assert.Empty(t, tick())
		assert.False(t, alertsOf(s.Client, "WATCH_ALARM").Get("#(resolvedAt==~null)").Exists())
		ping(http.MethodPost, "/3")
		assert.Contains(t, tick(), "exit code 3")
		assert.Equal(t, 400, ping(http.MethodGet, "/300"))
	})
}

func TestBelfrysOwnDowntimeRaisesNoAlarm(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	due := time.Now().Add(3 * time.Second)
	id := s.CreateSchedule(watching(obj{"source": obj{"heartbeat": obj{"grace": 1000}}}, obj{"trigger": obj{"once": due}}))
	s.Stop()
	time.Sleep(time.Until(due.Add(time.Second)))
	s = s.Restart()
	assert.Equal(t, "quiet", awaitHistory(s, id, 1, "COMPLETED")[0].Get("reason.code").Str)
}

// imapServers start a server that has the account reader, with the password of channeltest, and return its address.
var imapServers = map[string]func(t *testing.T) string{
	"go-imap": func(t *testing.T) string {
		store, user := imapmemserver.New(), imapmemserver.NewUser("reader", channeltest.Password)
		require.NoError(t, user.Create("INBOX", nil))
		store.AddUser(user)
		server := imapserver.New(&imapserver.Options{InsecureAuth: true, NewSession: func(*imapserver.Conn) (imapserver.Session, *imapserver.GreetingData, error) {
			return store.NewSession(), nil, nil
		}})
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		require.NoError(t, err)
		go func() { _ = server.Serve(listener) }()
		t.Cleanup(func() { _ = server.Close() })
		return listener.Addr().String()
	},
	"Dovecot": func(t *testing.T) string {
		if version, _ := exec.Command("dovecot", "--version").Output(); !bytes.HasPrefix(version, []byte("2.3")) || os.Getuid() != 0 {
			t.Skip("it needs Dovecot 2.3, and root")
		}
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		require.NoError(t, err)
		require.NoError(t, listener.Close())
		dir, err := os.MkdirTemp("", "dovecot") // the account nobody must reach it
		require.NoError(t, errors.Join(err, os.Chmod(dir, 0o777), os.WriteFile(dir+"/conf", fmt.Appendf(nil, `base_dir = %s/run
state_dir = %[1]s/state
log_path = %[1]s/log
mail_location = maildir:%[1]s/mail
protocols = imap
listen = 127.0.0.1
ssl = no
auth_failure_delay = 0
service imap-login {
  inet_listener imap {
    port = %d
  }
}
passdb {
  driver = static
  args = password=%s
}
userdb {
  driver = static
  args = uid=65534 gid=65534
}
`, dir, listener.Addr().(*net.TCPAddr).Port, channeltest.Password), 0o644)))
		server := exec.Command("dovecot", "-F", "-c", dir+"/conf")
		require.NoError(t, server.Start())
		t.Cleanup(func() { _ = errors.Join(server.Process.Signal(os.Interrupt), server.Wait(), os.RemoveAll(dir)) })
		return listener.Addr().String()
	},
}

func TestAMailboxTellsNewMailAndIsOnlyRead(t *testing.T) {
	t.Parallel()
	for name, start := range imapServers {
		t.Run(name, func(t *testing.T) {
			address, s := start(t), apptest.New(t)
			var box *imapclient.Client
			s.Until("the server listens", func() bool { box, _ = imapclient.DialInsecure(address, nil); return box != nil })
			defer func() { _ = box.Close() }()
			require.NoError(t, box.Login("reader", channeltest.Password).Wait())
			arrive := func(subject string) {
				mail := "From: Shop <shop@example.org>\r\nSubject: " + mime.BEncoding.Encode("utf-8", subject) + "\r\n\r\nHello\r\n"
				added := box.Append("INBOX", int64(len(mail)), nil)
				_, err := io.WriteString(added, mail)
				require.NoError(t, errors.Join(err, added.Close()))
				_, err = added.Wait()
				require.NoError(t, err)
			}
			account := obj{"host": "127.0.0.1", "port": netip.MustParseAddrPort(address).Port(), "security": "NONE", "username": "reader", "password": channeltest.Password}
			id := s.CreateSchedule(watching(obj{"source": obj{"mailbox": account}}))
			arrive("Old")
			assert.Empty(t, news(s.Client, id))
			arrive("주문 Größe")
			told := news(s.Client, id)
			assert.Contains(t, told, "주문 Größe")
			assert.NotContains(t, told, "Old")
			assert.Empty(t, news(s.Client, id))

			status, err := box.Status("INBOX", &imap.StatusOptions{NumUnseen: true}).Wait()
			require.NoError(t, err)
			assert.Equal(t, uint32(2), *status.NumUnseen)
			bo := s.User("Bo")
			shareWith(s.Client, id, grantTo(bo, "READ"))
			assert.NotContains(t, allAbout(s, bo, id, s.History(id, "COMPLETED")[1].Get("id").Str), "Größe")
			assert.NotContains(t, everyStoredRow(s)+s.Do(`{ exportManifest }`).Raw, channeltest.Password)

			account["password"] = "wrong"
			editSchedule(s.Client, id, watching(obj{"source": obj{"mailbox": account}}))
			assert.Equal(t, "source_unreadable", s.AwaitRun(s.RunNow(id), "FAILED").Get("reason.code").Str)
		})
	}
}

func TestAWatchsSecretsAndTrustStayWithItsOwner(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	source, set := changing(t, "text/xml")
	set(`<rss version="2.0"><channel><item><title>A</title><link>item/2</link></item></channel></rss>`)
	bo := s.User("Bo")
	keyed := s.CreateSchedule(watching(obj{"source": obj{"http": obj{"method": "GET", "url": source.URL, "headers": []obj{{"name": "X-Key", "value": "open-sesame", "secret": true}}}}}))
	shareWith(s.Client, keyed, grantTo(bo, "WRITE"))
	const copyTo = `mutation($id: ID!, $to: ID!) { copySchedule(id: $id, userIds: [$to]) { id } }`
	assert.Contains(t, problems(bo, bo.Do(duplicateOne, obj{"id": keyed}).Get("duplicateSchedule.id").Str), "private address")
	bo.Refused(copyTo, obj{"id": keyed, "to": bo.UserID})
	s.Refused(copyTo, obj{"id": keyed, "to": bo.UserID})
	byID(s.Client, "duplicateSchedule", keyed)
	editSchedule(bo, keyed, obj{"name": "Renamed", "target": scheduleField(bo, keyed, "input").Get("input.target").Value()})
	news(s.Client, keyed)

	calls := len(source.Calls())
	inward := bo.CreateSchedule(watching(obj{"source": obj{"feed": obj{"url": source.URL}}}))
	assert.Contains(t, bo.Refused(copyTo, obj{"id": inward, "to": s.UserID}).Message, "private address", "a copy does not gain an admin's trust")
	assert.Len(t, source.Calls(), calls)

	createNamed(s.Client, "Variable", obj{"name": "KEY", "value": secretValue, "secret": true, "hosts": []string{hostOf(source.URL)}})
	feed := obj{"source": obj{"feed": obj{"url": source.URL + "/{{secrets.KEY}}/rss"}}, "condition": "count > 0"}
	tried := s.Do(`mutation($watch: WatchTargetInput!) { tryWatch(watch: $watch) { holds text } }`, obj{"watch": feed}).Get("tryWatch")
	assert.True(t, tried.Get("holds").Bool())
	assert.Contains(t, tried.Get("text").Str, "item/2")
	assert.NotContains(t, tried.Raw, "s3cr3t")
}

func TestJSONIsNewsOnlyWhenItsDataChangesAndAFailureWhenItIsNone(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	source, set := changing(t, "text/plain")
	id := s.CreateSchedule(watching(obj{"source": obj{"http": obj{"method": "GET", "url": source.URL}}}))
	for _, step := range [][2]string{
		{`{"state":"ok","n":1}`, ""}, {`{ "n": 1, "state": "ok" }`, ""}, {`{"state":"down"}`, "down"}, {`{"state":"ok","n":1}`, "ok"}, {`{"state":"down"}`, "down"},
		{`[{"id":1,"tag":"red"}]`, "red"}, {`[{"id":1,"tag":"red"},{"id":1,"tag":"blue"}]`, "blue"}, {`[{"id":1,"tag":"blue"},{"id":1,"tag":"red"}]`, ""},
	} {
		set(step[0])
		assert.Equal(t, step[1], strings.Join(regexp.MustCompile(`ok|down|red|blue`).FindAllString(news(s.Client, id), -1), " "), step[0])
	}
	for _, broken := range []string{`[{"id":1,`, "<p>Sign in</p>", " "} {
		set(broken)
		assert.Equal(t, "source_unreadable", s.AwaitRun(s.RunNow(id), "FAILED").Get("reason.code").Str, broken)
	}
}
