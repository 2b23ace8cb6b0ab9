package extract

import (
	"context"
	"encoding/json"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"belfry/internal/apperr"
	"belfry/internal/tmpl"
)

func zeros(size int) string { return "[" + strings.Repeat("0,", size/2) + "0]" }

// endless would take its selector years.
var endless = Answer{ContentType: "text/html", Body: strings.Repeat("<div>", 60), Selector: ".absent" + strings.Repeat(" div", 10)}

func TestAHugeListIsRefusedByItsCount(t *testing.T) {
	_, err := Answer{Body: zeros(7600 << 10)}.Read(t.Context())
	assert.Equal(t, errTooMany, err)
	_, err = Answer{Body: strings.Repeat("a\n", 4<<20)}.Read(t.Context())
	assert.Equal(t, errTooMany, err)
	_, err = Feed(t.Context(), `<rss version="2.0"><channel>`+strings.Repeat("<item/>", 1_000_000)+`</channel></rss>`)
	assert.Equal(t, errTooMany, err)
	_, err = Feed(t.Context(), `{"version":"https://jsonfeed.org/version/1.1","items":[`+strings.Repeat("{},", 1_000_000)+`{}]}`)
	assert.Equal(t, errTooMany, err)
	content, err := Answer{Body: zeros(2 * (MaxItems - 1))}.Read(t.Context())
	require.NoError(t, err)
	assert.Len(t, content.Items, MaxItems)
}

func TestWhatUnfoldsWithoutEndIsRefused(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux enforces the cap on memory")
	}
	_, err := Answer{Body: zeros(1000), ItemsPath: strings.Repeat("[@this,@this]|", 30) + "@this"}.Read(t.Context())
	assert.True(t, apperr.Is(err, apperr.CodeLimit), err)
	_, err = Feed(t.Context(), `<rss version="2.0" xmlns:x="urn:x"><channel><item>`+strings.Repeat("<x:a>", 1_500_000))
	assert.NotNil(t, apperr.As(err), err)
}

func TestEveryMatchOfADeepPageGivesItsStart(t *testing.T) {
	page := strings.Repeat("<div>", 480) + "<script>x</script><h2>Größe</h2>a<b>b</b>" + strings.Repeat(" 서울", 700_000)
	content, err := Answer{ContentType: "text/html; charset=utf-8", Body: page, Selector: "div"}.Read(t.Context())
	require.NoError(t, err)
	require.Len(t, content.Items, 480)
	assert.Equal(t, tmpl.OneLine("Größe ab"+strings.Repeat(" 서울", 1000), MaxSummary), content.Items[479].Line)
}

func TestEndlessSelectorsEndWithTheirRunsAndHoldUpNoOtherWatch(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var burning sync.WaitGroup
	for range quick.AtOnce {
		burning.Go(func() {
			_, err := endless.Read(ctx)
			assert.ErrorIs(t, err, context.Canceled)
		})
	}
	time.Sleep(quickLimit / 2)
	content, err := Answer{ContentType: "text/html", Body: "<p>Tea</p>", Selector: "p"}.Read(t.Context())
	require.NoError(t, err)
	assert.Equal(t, "Tea", content.Items[0].Line)
	cancel()
	burning.Wait()
}

func TestAConditionReadsItsVariablesInTheChild(t *testing.T) {
	vars := &tmpl.Vars{
		ScheduledAt: time.Date(2027, 3, 1, 23, 0, 0, 0, time.UTC), Location: time.FixedZone("Seoul", 9*3600),
		Params: json.RawMessage(`{"most":5}`), Named: func(name string) (string, bool) { return "200", name == "GOOD" },
		Extra: map[string]json.RawMessage{"body": json.RawMessage(`{"n":6,"more":` + zeros(maxSlight) + `}`), "status": json.RawMessage("200")},
	}
	verdict, err := Decide(t.Context(), `body.n > params.most && status == vars.GOOD && date == "2027-03-02" && yesterday == "2027-03-01"`, vars)
	require.NoError(t, err)
	assert.True(t, verdict.Holds, verdict.Values)
	assert.Contains(t, verdict.Values, "body.n = 6")

	for condition, body := range map[string]string{"len(body) > 0": zeros(7600 << 10), "len(fromJSON(body)) > 0": `"` + zeros(7600<<10) + `"`} {
		vars.Extra["body"] = json.RawMessage(body)
		_, err = Decide(t.Context(), condition, vars)
		assert.True(t, apperr.Is(err, apperr.CodeLimit), err)
	}
}

func TestAMailGivesItsFirstText(t *testing.T) {
	source := "Subject: Order\r\nContent-Type: multipart/mixed; boundary=b\r\n\r\n--b\r\nContent-Type: image/png\r\n\r\nx\r\n--b\r\nContent-Type: text/html\r\n\r\n<p>3 &lt; 4</p>"
	items, err := Mails(t.Context(), []Mail{{"1", []byte(source)}, {"2", []byte("\x00")}})
	require.NoError(t, err)
	assert.Equal(t, []string{"1", "2"}, lo.Map(items, func(it Item, _ int) string { return it.Key }))
	assert.JSONEq(t, `{"from":"","subject":"Order","date":"","text":"3 < 4"}`, string(items[0].Value))
}
