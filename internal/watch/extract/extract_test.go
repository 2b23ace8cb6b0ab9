package extract

import (
	"context"
	"encoding/json"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"belfry/internal/apperr"
	"belfry/internal/expression"
	"belfry/internal/tmpl"
)

func zeros(size int) string { return "[" + strings.Repeat("0,", size/2) + "0]" }

// endless would take its selector years.
var endless = Answer{ContentType: "text/html", Body: strings.Repeat("<div>", 60), Selector: ".absent" + strings.Repeat(" div", 10)}

func TestAHugeListIsRefusedByItsCount(t *testing.T) {
	_, err := Answer{Body: zeros(7600 << 10)}.Read(t.Context())
	assert.Equal(t, ErrTooMany, err)
	_, err = Answer{Body: strings.Repeat("a\n", 4<<20)}.Read(t.Context())
	assert.Equal(t, ErrTooMany, err)
	_, err = Feed(t.Context(), `<rss version="2.0"><channel>`+strings.Repeat("<item/>", 1_000_000)+`</channel></rss>`)
	assert.Equal(t, ErrTooMany, err)
	_, err = Feed(t.Context(), `{"version":"https://jsonfeed.org/version/1.1","items":[`+strings.Repeat("{},", 1_000_000)+`{}]}`)
	assert.Equal(t, ErrTooMany, err)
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

func TestAMatchInsideAnotherGivesOnlyItsStart(t *testing.T) {
	page := strings.Repeat("<div>", 480) + "<script>x</script><h2>Größe</h2>a<b>b</b>" + strings.Repeat(" 서울", 700_000)
	content, err := Answer{ContentType: "text/html; charset=utf-8", Body: page, Selector: "div"}.Read(t.Context())
	require.NoError(t, err)
	require.Len(t, content.Items, 480)
	assert.Equal(t, `"Größe ab`+strings.Repeat(" 서울", 700_000)+`"`, string(content.Items[0].Value))
	assert.True(t, strings.HasPrefix(content.Items[479].Line, "Größe ab 서울"))
	assert.Less(t, len(content.Items[479].Value), 3*maxInnerText)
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
	source := `body.n > params.most && status == vars.GOOD && date == "2027-03-02" && yesterday == "2027-03-01"`
	verdict, err := Judge(t.Context(), expression.Criterion{Source: source}, vars)
	require.NoError(t, err)
	assert.True(t, verdict.Holds, verdict.Values)
	assert.Equal(t, "6", string(verdict.Values["n"]))

	for condition, body := range map[string]string{"len(body) > 0": zeros(7600 << 10), "len(fromJSON(body)) > 0": `"` + zeros(7600<<10) + `"`} {
		vars.Extra["body"] = json.RawMessage(body)
		_, err = Judge(t.Context(), expression.Criterion{Source: condition}, vars)
		assert.True(t, apperr.Is(err, apperr.CodeLimit), err)
	}
}

func TestAJSONNumberIsNoTextOfAPage(t *testing.T) {
	content, err := Answer{Body: "1.399\n", ContentType: "application/json"}.Read(t.Context())
	require.NoError(t, err)
	assert.Equal(t, "1.399", string(content.Body))
}

func TestAMailGivesItsFirstText(t *testing.T) {
	const mixed = "Subject: Order\r\nContent-Type: multipart/mixed; boundary=b\r\n\r\n--b\r\n"
	for want, source := range map[string]string{
		"3 < 4":    mixed + "Content-Type: image/png\r\n\r\nx\r\n--b\r\nContent-Type: text/html\r\n\r\n<p>3 &lt; 4</p>",
		"주문":       "Content-Type: text/plain; charset=cp949\r\n\r\n\xc1\xd6\xb9\xae",
		"Größe":    "Content-Type: text/plain; charset=iso-8859-1\r\n\r\nGr\xf6\xdfe",
		"Enclosed": mixed + "\r\n\r\n--b\r\nContent-Type: message/rfc822\r\nContent-Disposition: attachment\r\n\r\nSubject: Inner\r\n\r\nEnclosed\r\n--b--\r\n",
		"Whole":    "Content-Type: message/rfc822\r\n\r\nSubject: Inner\r\n\r\nWhole",
		"":         "\x00",
	} {
		read, err := Mails(t.Context(), [][]byte{[]byte(source)})
		require.NoError(t, err)
		assert.Equal(t, want, gjson.GetBytes(read[0].Item.Value, "text").Str)
	}
	read, err := Mails(t.Context(), [][]byte{[]byte("Subject: =?cp949?B?wda5rg==?=\r\n\r\n")})
	require.NoError(t, err)
	assert.Equal(t, "주문", gjson.GetBytes(read[0].Item.Value, "subject").Str)
}

func TestAnEntryHasAPlainTitleAndALink(t *testing.T) {
	entries, err := Feed(t.Context(), `<?xml version="1.0" encoding="ISO-8859-1"?><rss version="2.0"><channel>
		<item><guid>https://example.org/1</guid><title><![CDATA[A <b>bold</b> Größe &amp; more]]></title></item>
		<item><guid isPermaLink="false">https://example.org/2</guid><title>List&lt;T&gt; &amp;amp; a &lt; b</title></item>
	</channel></rss>`)
	require.NoError(t, err)
	assert.Equal(t, []Entry{
		{Key: "https://example.org/1", Title: "A bold Größe & more", Link: "https://example.org/1"},
		{Key: "https://example.org/2", Title: "List<T> & a < b"},
	}, entries)
}

func TestAKeyThatNoItemHasIsRefused(t *testing.T) {
	_, err := Records(gjson.Parse(`[{"order_id":1,"state":"open"}]`), "orderid")
	assert.ErrorContains(t, err, "no item has the key orderid; the first has order_id, state")
	for list, key := range map[string]string{`[]`: "orderid", `[{"a":1}]`: "", `[{"a":1},{"b":2}]`: "b"} {
		_, err := Records(gjson.Parse(list), key)
		assert.NoError(t, err, list)
	}
}

func TestAPageGivesItsValuesAsTheyStand(t *testing.T) {
	const page = `<meta itemprop=price content=19.99><h1>Tea</h1><ul><li>A: 1<li>#2</ul><img src=a.png><span></span><table><tr><td>7</table>`
	for _, c := range []struct{ page, selector, want string }{
		{page, "", `"Tea""A: 1""#2""7"`},
		{page, "li, td", `"A: 1""#2""7"`},
		{page, "meta, img", `"19.99""a.png"`},
		{page, "span", `""`},
		{"<span></span>", "span", ""},
	} {
		content, err := Answer{ContentType: "text/html", Body: c.page, Selector: c.selector}.Read(t.Context())
		require.NoError(t, err)
		var values []byte
		for _, item := range content.Items {
			values = append(values, item.Value...)
		}
		assert.Equal(t, c.want, string(values), c.selector)
	}
}
