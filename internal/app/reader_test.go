package app_test

import (
	"fmt"
	"html"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"belfry/internal/app/apptest"
	"belfry/internal/db"
	"belfry/internal/llm/llmtest"
)

var pageLink = regexp.MustCompile(`http://[^ "|>]+/d/[^ "|>\\]+`)

// reportingAgent schedules an agent that reads the regions and gives an answer.
func reportingAgent(s *apptest.Server, database, answer string, notifications ...obj) string {
	model := llmtest.Start(s.T, func(r llmtest.Request) llmtest.Reply {
		return lo.Ternary(len(r.Results()) == 0, byRegion, llmtest.Say(answer))
	})
	return routine(s, model, obj{"databaseIds": []string{database}}, obj{"figureCheck": "MARK", "notifications": append([]obj{}, notifications...)})
}

const northAndMore = "# North made 3,100,000\n\nSüd made 1,750,222, and the margin was 41.7%."

func TestAPageShowsWhatItsMessageHeldAndNoMore(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		slack, short := chatChannel(s, "slack")
		box, whole := mailChannel(s)
		s.Do(`mutation { createVariable(input: {name: "greeting", value: "Good morning"}) { id } }`)
		id := reportingAgent(s, regionsDatabase(s.Client), northAndMore,
			lo.Assign(short, obj{"message": "{{vars.greeting}}: {{result.title}}"}), lo.Assign(whole, obj{"recipients": []string{"guest@example.org"}}))
		runID := s.RunNow(id)
		awaitDeliveries(s.Client, runID)

		shortLink := pageLink.FindString(string(slack.Accepted()[0].JSON))
		assert.Equal(t, shortLink, readerURL(s.Client, runID))
		editSchedule(s.Client, id, obj{"titleTemplate": "{{result}}", "notifications": []obj{}})
		status, page := openPage(t, shortLink)
		assert.Equal(t, http.StatusOK, status)
		assertInOrder(t, "page", visibleText(page), "Good morning: North made 3,100,000", "3,100,000", "Found in “sales”")
		for _, withheld := range []string{"1,750,222", "1750222", "41.7", "SELECT", "서울", "unsubscribe/"} {
			assert.NotContains(t, page+string(slack.Accepted()[0].JSON), withheld)
		}
		// The short page's address does not lead to the whole one.
		parts := strings.Split(shortLink, ".")
		status, _ = openPage(t, strings.Replace(shortLink, "."+parts[len(parts)-2]+".", "..", 1))
		assert.Equal(t, http.StatusNotFound, status)

		mail := box.Mails()[0]
		_, page = openPage(t, html.UnescapeString(pageLink.FindString(mail.Parts["text/html"])))
		assertInOrder(t, "page", visibleText(page), "1,750,222", "41.7%†", "† Not found in the data", "2 of 3")
		unsubscribe := strings.Trim(mail.Header.Get("List-Unsubscribe"), "<> ")
		assert.Contains(t, page, strings.TrimPrefix(unsubscribe, s.URL))
		assert.NotContains(t, page, "SELECT")
	})
}

func TestALinkEndsWhenItIsRevokedExpiresOrItsRunBecomesPrivate(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		database := regionsDatabase(s.Client)
		id := reportingAgent(s, database, northAndMore)
		for _, end := range []func(runID string){
			func(runID string) {
				s.Do(`mutation($id: ID!) { revokeReaderLink(runId: $id) { id } }`, obj{"id": runID})
			},
			func(runID string) {
				require.NoError(t, s.DB.Tx(s.System(), func(tx *db.Tx) error {
					return tx.Run.UpdateOneID(runID).SetFinishedAt(time.Now().AddDate(0, 0, -31)).Exec(s.System())
				}))
			},
			func(string) {
				s.Do(`mutation($id: ID!) { updateDatabase(id: $id, input: {private: true}) { id } }`, obj{"id": database})
			},
		} {
			runID := s.RunNow(id)
			s.AwaitRun(runID, "COMPLETED")
			link := readerURL(s.Client, runID)
			status, _ := openPage(t, link)
			assert.Equal(t, http.StatusOK, status)
			end(runID)
			status, page := openPage(t, link)
			assert.Equal(t, http.StatusNotFound, status)
			assert.NotContains(t, page, "North")
			assert.JSONEq(t, `{"readerUrl":null,"dashboardLink":null}`, runField(s.Client, runID, "readerUrl dashboardLink { url }").Raw)
		}
	})
}

func TestAnyoneCanFlagAFigureWithinLimits(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		runID := s.RunNow(reportingAgent(s, regionsDatabase(s.Client), northAndMore))
		s.AwaitRun(runID, "COMPLETED")
		link := readerURL(s.Client, runID)
		flag := func(figure, comment string) (int, string) {
			form := url.Values{"figure": {figure}, "comment": {comment}}.Encode()
			response, body := (&apptest.Client{T: t}).Request(http.MethodPost, link, []byte(form), "Content-Type", "application/x-www-form-urlencoded")
			return response.StatusCode, string(body)
		}
		for _, bad := range []struct{ figure, comment string }{{"41.7%", " "}, {"99", "No"}, {"41.7%", "<b>" + strings.Repeat("가", 500)}} {
			status, page := flag(bad.figure, bad.comment)
			assert.Equal(t, http.StatusBadRequest, status)
			assert.Contains(t, page, html.EscapeString(bad.comment)+"</textarea>", "what was typed is kept")
		}
		comment := "<b>Too high</b> " + strings.Repeat("가", 480)
		for range 2 {
			status, _ := flag("41.7%", comment)
			assert.Equal(t, http.StatusOK, status)
		}
		flags := alertsOf(s.Client, "FIGURE_FLAGGED").Array()
		require.Len(t, flags, 1)
		assert.Equal(t, "A reader writes about 41.7%: “"+comment+"”", flags[0].Get("detail").Str)

		statuses := lo.Times(10, func(i int) int {
			status, _ := flag("", fmt.Sprint("Comment ", i))
			return status
		})
		assert.Equal(t, append(lo.RepeatBy(9, func(int) int { return http.StatusOK }), http.StatusTooManyRequests), statuses)
	})
}

func TestAQuestionIsAnsweredWithTheRightsAndTheBudgetOfWhoAsks(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		database := regionsDatabase(s.Client)
		id := s.CreateSchedule(obj{"target": tableOf(s.Client, database, "SELECT region, revenue FROM sales WHERE region <> '서울'")})
		runID := s.RunNow(id)
		s.AwaitRun(runID, "COMPLETED")
		model := llmtest.Start(t, func(r llmtest.Request) llmtest.Reply {
			switch {
			case len(r.Tools) == 0:
				return llmtest.Say("North made 3,100,000{= q1[0].revenue}, and 서울 made 1,000,000.")
			case len(r.Results()) == 0:
				return querying("SELECT region, revenue FROM sales WHERE region = '서울'")
			}
			return llmtest.Say("서울 made 1,000,000{= q2[0].revenue}.")
		})
		modelID := s.CreateModel(model)
		const ask = `mutation($id: ID!, $text: String!) { askAboutRun(runId: $id, text: $text) { answer figures { status cited } } }`
		question := obj{"id": runID, "text": "And the others?"}
		bo := s.User("Bo")
		assert.Equal(t, "NOT_FOUND", bo.Refused(ask, question).Code)
		shareWith(s.Client, id, grantTo(bo, "READ"))
		s.Do(`mutation($id: ID!) { updateModel(id: $id, input: {everyone: true}) { id } }`, obj{"id": modelID})

		assert.JSONEq(t, `{"answer":"North made 3,100,000, and 서울 made 1,000,000.","figures":[{"status":"FOUND","cited":true},{"status":"UNTRACED","cited":false}]}`,
			bo.Do(ask, question).Get("askAboutRun").Raw)
		assert.NotContains(t, model.Requests()[0].Body, "note", "the tables of a database that is not shared stay unknown")

		shareWith(s.Client, database, grantTo(bo, "READ"))
		assert.JSONEq(t, `[{"status":"FOUND","cited":true}]`, bo.Do(ask, obj{"id": runID, "text": "Look it up."}).Get("askAboutRun.figures").Raw)
		assert.Contains(t, model.Requests()[1].Body, "And the others?")

		assert.Len(t, runField(bo, runID, "questions { text }").Get("questions").Array(), 2)
		assert.Empty(t, runField(s.Client, runID, "questions { text }").Get("questions").Array())
		payers, err := s.DB.Strings(t.Context(), "SELECT DISTINCT user_id FROM spends WHERE level = 'USER'")
		require.NoError(t, err)
		assert.Equal(t, []string{bo.UserID}, payers)
	})
}

func TestRevokingAlsoClosesTheLinksToFilesAndCharts(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		slack, notification := chatChannel(s, "slack")
		notification["attach"] = []string{"PDF"}
		runID := s.RunNow(s.CreateSchedule(obj{"target": briefingBoard(s.Client, regionsDatabase(s.Client)), "notifications": []obj{notification}}))
		awaitDeliveries(s.Client, runID)
		links := regexp.MustCompile(`http://[^ "|>]+/(reports|images)/[^ "|>\\]+`).FindAllString(string(slack.Accepted()[0].JSON), -1)
		require.NotEmpty(t, links)
		for _, want := range []int{http.StatusOK, http.StatusNotFound} {
			for _, link := range links {
				status, _ := openPage(t, link)
				assert.Equal(t, want, status, link)
			}
			s.Do(`mutation($id: ID!) { revokeReaderLink(runId: $id) { id } }`, obj{"id": runID})
		}

		s.Do(`mutation($id: ID!) { resendDelivery(id: $id) { id } }`, obj{"id": runField(s.Client, runID, "deliveries { id }").Get("deliveries.0.id").Str})
		awaitDeliveries(s.Client, runID)
		assert.Regexp(t, "/reports/"+runID+`/[^/]+\|`, string(slack.Accepted()[1].JSON))
		assert.Contains(t, string(slack.Accepted()[1].JSON), "/runs/"+runID, "a message that is sent again links to the app")
	})
}

func TestAQuestionIsGivenTheReportAsItsReaderGotIt(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	panels := []obj{
		{"title": "Revenue", "kind": "NUMBER", "databaseId": regionsDatabase(s.Client), "query": "SELECT revenue FROM sales WHERE region = {{params.region}}"},
		{"title": "Note", "kind": "TEXT", "text": "Excludes returns of 5,500."},
	}
	whole := s.RunNow(s.CreateSchedule(obj{
		"target": obj{"dashboardId": createNamed(s.Client, "Dashboard", obj{"name": "Board", "panels": panels})}, "audienceRows": []obj{{"region": "North"}},
	}))
	s.AwaitRun(whole, "COMPLETED")
	model := llmtest.Script(t, llmtest.Say("Returns of 5,500 are left out."))
	s.CreateModel(model)
	answer := s.Do(`mutation($id: ID!) { askAboutRun(runId: $id, text: "Is that all?") { figures { status } } }`, obj{"id": partsOf(s.Client, whole).Get("0.id").Str})
	assert.JSONEq(t, `[{"status":"FOUND"}]`, answer.Get("askAboutRun.figures").Raw)
	assert.Contains(t, model.Requests()[0].System, `region = "North"`)
}
