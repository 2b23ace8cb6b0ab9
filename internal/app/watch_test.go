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
		assert.Equal(t, "[Test] Alarm: Refunds is 23, above 20", opened.Get("payload.summary").Str)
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
		assert.Contains(t, s.AwaitRun(s.RunNow(id), "FAILED").Get("reason.message").Str, "reads the field refunds, but there are only renamed")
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
		isPage := c.mediaType == "text/html"
		assert.Equal(t, lo.Ternary(isPage, "Äpfel", ""), after("Birnen"), "%s: only a page tells what is gone", name)
		isFeed := c.watch == nil
		assert.Equal(t, lo.Ternary(isFeed, "감자", "Äpfel 감자"), after("Birnen", "Äpfel", "감자"), "%s: a feed remembers what has left it", name)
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
			folder := "INBOX"
			arrive := func(subject string) {
				mail := "From: Shop <shop@example.org>\r\nSubject: " + mime.BEncoding.Encode("utf-8", subject) + "\r\n\r\nHello\r\n"
				added := box.Append(folder, int64(len(mail)), nil)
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

			silence := s.CreateSchedule(watching(obj{"source": obj{"mailbox": account}, "condition": "count == 0"}))
			assert.Empty(t, news(s.Client, silence), "the first check only takes note")
			assert.Contains(t, news(s.Client, silence), "Alarm:** The number of new mails is 0")
			arrive("Old")
			assert.Contains(t, news(s.Client, silence), "Recovered:** The number of new mails is 1, not 0")
			assert.Contains(t, news(s.Client, id), "Old", "an equal mail is a new one")

			require.NoError(t, box.Create("Orders", nil).Wait())
			folder = "Orders"
			arrive("First")
			renumbered := s.CreateSchedule(watching(obj{"source": obj{"mailbox": lo.Assign(account, obj{"folder": folder})}}))
			assert.Empty(t, news(s.Client, renumbered))
			require.NoError(t, errors.Join(box.Delete(folder).Wait(), box.Create(folder, nil).Wait()))
			arrive("First")
			arrive("Second")
			assert.Equal(t, "**New: 1**\n\n- **Second** · Shop \\<shop@example.org\\>", news(s.Client, renumbered))

			status, err := box.Status("INBOX", &imap.StatusOptions{NumUnseen: true}).Wait()
			require.NoError(t, err)
			assert.Equal(t, uint32(3), *status.NumUnseen)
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

func TestAWatchSaysThatApprovingOpensItsPrivateAddress(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	source, _ := changing(t, "application/json")
	bo := s.User("Bo")
	id := s.CreateSchedule(watching(addressAt(source.URL)))
	shareWith(s.Client, id, grantTo(bo, "WRITE"))
	editSchedule(bo, id, obj{"target": obj{"watch": addressAt(source.URL, obj{"condition": "status != 200"})}})
	assert.Contains(t, s.AwaitRun(s.RunNow(id), "FAILED").Get("reason.message").Str, "Approve the edit")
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

func TestALookAsideLeavesTheWatchAlone(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	source := apptest.NewReceiver(t, func(_ int, w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprintf(w, `{"late":%d}`, lo.Ternary(r.URL.Path == "/North", 9, 0))
	})
	pager := apptest.NewReceiver(t, nil)
	paging := obj{"when": "FAILURE", "channelId": createChannel(s, "Pager", obj{"pagerDuty": obj{"routingKey": "key1", "apiUrl": pager.URL}})}
	watch := obj{"source": obj{"http": obj{"method": "GET", "url": source.URL + "/{{params.region}}"}}, "condition": "body.late > 5"}
	id := s.CreateSchedule(watching(watch, obj{"parameters": obj{"region": "North"}, "notifications": []obj{paging}}))
	lookAt := func(region string) gjson.Result {
		started := s.Do(`mutation($id: ID!, $with: JSON) { runNow(scheduleId: $id, parameters: $with) { id } }`, obj{"id": id, "with": obj{"region": region}})
		return s.AwaitRun(started.Get("runNow.id").Str, "COMPLETED")
	}
	assert.Contains(t, lookAt("North").Get("result").Str, "Alarm")
	assert.Empty(t, lookAt("South").Get("result").Str)
	assert.True(t, scheduleField(s.Client, id, "alarm").Get("alarm").Bool())
	assert.Empty(t, news(s.Client, id))

	editSchedule(s.Client, id, obj{"parameters": obj{"region": "South"}})
	assert.Contains(t, news(s.Client, id), "Recovered")
	aside := lookAt("North")
	assert.Contains(t, aside.Get("result").Str, "Late is 9, above 5")
	assert.False(t, scheduleField(s.Client, id, "alarm").Get("alarm").Bool())
	assert.Empty(t, s.Do(`query($id: ID!) { run(id: $id) { deliveries { id } } }`, obj{"id": aside.Get("id").Str}).Get("run.deliveries").Array())
	s.Until("the incident is resolved", func() bool { return len(pager.Calls()) == 2 })
}

func TestAMessageReadsTheValuesAndNoNameThatHasNone(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	source, set := changing(t, "application/json")
	slack, notification := chatChannel(s, "slack")
	watch := obj{"source": obj{"http": obj{"method": "GET", "url": source.URL}}, "condition": "body.stats.refunds > 20"}
	saying := func(message string) obj {
		return obj{"notifications": []obj{lo.Assign(notification, obj{"message": message})}}
	}
	id := s.CreateSchedule(watching(watch, saying("We have {{values.refunds}} refunds")))
	set(`{"stats":{"refunds":23}}`)
	news(s.Client, id)
	s.Until("it is told", func() bool { return len(slack.Accepted()) == 1 })
	assert.Contains(t, fmt.Sprint(slack.Accepted()), "We have 23 refunds")

	const edit = `mutation($id: ID!, $input: UpdateScheduleInput!) { updateSchedule(id: $id, input: $input) { id } }`
	for _, name := range []string{"values.refund", "values.stats", "news", "result.refunds"} {
		refusal := s.Refused(edit, obj{"id": id, "input": saying("{{" + name + "}}")})
		assert.Equal(t, "notifications.0.message", refusal.Field, name)
	}
	renamed := obj{"target": obj{"watch": lo.Assign(watch, obj{"condition": "body.orders < 1"})}}
	assert.Contains(t, s.Refused(edit, obj{"id": id, "input": renamed}).Message, "the condition reads orders")
}

func TestALongListIsReadUpToItsLimit(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	var newest atomic.Int64
	newest.Store(30)
	source := apptest.NewReceiver(t, func(_ int, w http.ResponseWriter, r *http.Request) {
		page, _ := strconv.ParseInt(r.URL.Query().Get("page"), 10, 64)
		// The link never ends, and a page past the end is empty.
		w.Header().Set("Link", fmt.Sprintf(`</?fields=a,b&page=%d>; rel="next"`, page+1))
		_, _ = io.WriteString(w, lo.Ternary(page < newest.Load(), fmt.Sprintf(`[{"id":%d,"name":"n%[1]d"}]`, newest.Load()-page), "[]"))
	})
	from := obj{"source": obj{"http": obj{"method": "GET", "url": source.URL}}}
	id := s.CreateSchedule(watching(from))
	assert.Contains(t, s.AwaitRun(s.RunNow(id), "COMPLETED").Get("reason.message").Str, "Only the first 20 pages")
	newest.Add(2)
	assert.Equal(t, []string{"n32", "n31"}, regexp.MustCompile(`n\d+`).FindAllString(news(s.Client, id), -1))
	assert.Len(t, source.Calls(), 23, "it stops at the first page that it knows")
	newest.Add(25)
	assert.Equal(t, "source_troubled", s.AwaitRun(s.RunNow(id), "COMPLETED").Get("reason.code").Str)
	editSchedule(s.Client, id, obj{"target": obj{"watch": lo.Assign(from, obj{"pageLimit": 100})}})
	assert.Equal(t, []string{"n37", "n36", "n35", "n34", "n33"}, regexp.MustCompile(`n\d+`).FindAllString(news(s.Client, id), -1),
		"a higher limit tells what was missed, and nothing older than the watch")

	counting := lo.Assign(from, obj{"condition": "count > 50"})
	assert.Contains(t, s.AwaitRun(s.RunNow(s.CreateSchedule(watching(counting))), "FAILED").Get("reason.message").Str, "needs the whole list")
	assert.Contains(t, news(s.Client, s.CreateSchedule(watching(lo.Assign(counting, obj{"pageLimit": 100})))), "The number of items is 57, above 50")
	assert.Empty(t, news(s.Client, s.CreateSchedule(watching(lo.Assign(from, obj{"condition": "status != 200"})))))
}

func TestARedirectIsFollowedWithoutTheSecrets(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	elsewhere, set := changing(t, "text/html; charset=windows-1252")
	set("<p>Gr\xf6\xdfe</p>")
	source := apptest.NewReceiver(t, func(_ int, w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, map[string]string{"/": "/moved", "/moved": elsewhere.URL, "/loop": "/loop"}[r.URL.Path], http.StatusFound)
	})
	headers := []obj{{"name": "X-Key", "value": "open-sesame", "secret": true}, {"name": "Authorization", "value": "Basic abc"}}
	watchOf := func(path string) string {
		return s.CreateSchedule(watching(obj{"source": obj{"http": obj{"method": "GET", "url": source.URL + path, "headers": headers}}, "tellExisting": true}))
	}
	assert.Contains(t, news(s.Client, watchOf("/")), "Größe")
	assert.Equal(t, "open-sesame", source.Calls()[1].Header.Get("X-Key"))
	assert.Empty(t, elsewhere.Calls()[0].Header.Get("X-Key")+elsewhere.Calls()[0].Header.Get("Authorization"))
	assert.Contains(t, s.AwaitRun(s.RunNow(watchOf("/loop")), "FAILED").Get("reason.message").Str, "redirects more than 5 times")
}

func TestOneWatchFollowsSeveralFeeds(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	feed := func(title, guid, text string) string {
		return fmt.Sprintf(`<rss version="2.0"><channel><item><title>%s</title><link>/%[1]s</link><guid>%s</guid><description>%s</description></item></channel></rss>`, title, guid, text)
	}
	first, setFirst := changing(t, "text/xml")
	second, setSecond := changing(t, "text/xml; charset=iso-8859-1")
	setFirst(feed("Tea", "1", "3 comments"))
	setSecond(feed("K\xe4se", "1", ""))
	from := obj{"feed": obj{"url": first.URL, "moreUrls": []string{second.URL, ""}}}
	id := s.CreateSchedule(watching(obj{"source": from, "itemKey": "link", "newOnly": true, "tellExisting": true}))
	assert.Regexp(t, `(?s)New: 2.*Tea.*Käse`, news(s.Client, id))
	setFirst(feed("Tea", "2", "4 comments"))
	assert.Empty(t, news(s.Client, id))

	setFirst(feed("Cake", "3", ""))
	setSecond("")
	told := s.AwaitRun(s.RunNow(id), "COMPLETED")
	assert.Contains(t, told.Get("result").Str, "Cake")
	assert.Contains(t, told.Get("reason.message").Str, "Feed 2 (127.0.0.1) cannot be read")
	assert.Empty(t, news(s.Client, id), "a broken feed is told once")
}
