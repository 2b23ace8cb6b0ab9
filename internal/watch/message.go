package watch

import (
	"encoding/json"
	"strings"

	"github.com/samber/lo"
	"github.com/tidwall/gjson"

	"belfry/internal/flow/plan"
	"belfry/internal/i18n"
	"belfry/internal/markup"
	"belfry/internal/plainjson"
	"belfry/internal/watch/decide"
	"belfry/internal/watch/extract"
)

// verdictFormats begin the news of an alarm, and itemHeadings stand above the items of each kind.
var (
	verdictFormats = map[decide.Kind]string{
		decide.Alarm:    i18n.Mark("**Alarm:** %s"),
		decide.FollowUp: i18n.Mark("**Alarm:** %s"),
		decide.Reminder: i18n.Mark("**Still in alarm:** %s"),
		decide.Recovery: i18n.Mark("**Recovered:** %s"),
	}
	itemHeadings = map[decide.Kind]string{
		decide.New:     i18n.Mark("**New: %d**"),
		decide.Changed: i18n.Mark("**Changed: %d**"),
		decide.Gone:    i18n.Mark("**Gone: %d**"),
	}
)

// write words a message in Markdown. A trouble is left out, since that becomes the run's warning.
func write(message decide.Message, language string) string {
	var paragraphs []string
	for _, n := range message.Of(decide.Alarm, decide.FollowUp, decide.Reminder, decide.Recovery) {
		sentence := i18n.Plain(markup.Inline(n.Sentence.In(language)))
		paragraphs = append(paragraphs, i18n.Say(verdictFormats[n.Kind], sentence).In(language), strings.TrimSpace(n.Detail))
	}
	for _, kind := range []decide.Kind{decide.New, decide.Changed, decide.Gone} {
		if items := message.Of(kind); len(items) > 0 {
			paragraphs = append(paragraphs, i18n.Say(itemHeadings[kind], len(items)).In(language), list(items))
		}
	}
	if message.Left > 0 {
		paragraphs = append(paragraphs, i18n.Say("%d more follow at the next check.", message.Left).In(language))
	}
	return strings.Join(lo.Compact(paragraphs), "\n\n")
}

// handover is what a follow-up reads as {{news}}: the text of an alarm, or a list of the items.
func handover(message decide.Message, language string) json.RawMessage {
	if message.Alarms() {
		return plainjson.Encode(write(message, language))
	}
	items := append(message.Of(decide.New), message.Of(decide.Changed)...)
	for _, n := range message.Of(decide.Gone) {
		n.Value = plainjson.Encode(i18n.Say("Gone: %s", gjson.ParseBytes(n.Value).Str).In(language))
		items = append(items, n)
	}
	return valuesOf(items)
}

func valuesOf(items []decide.News) json.RawMessage {
	return plainjson.Encode(lo.Map(items, func(n decide.News, _ int) json.RawMessage { return n.Value }))
}

// list writes items as Markdown.
func list(items []decide.News) string {
	if len(items) == 0 || items[0].Line == "" {
		return plan.Readable("sql", valuesOf(items))
	}
	return "- " + strings.Join(lo.Map(items, func(n decide.News, _ int) string { return n.Line }), "\n- ")
}

// listFirst writes the first items of a source, as far as a message holds them.
func listFirst(items []extract.Item, most int) string {
	news := lo.Map(lo.Slice(items, 0, most), func(item extract.Item, _ int) decide.News { return decide.About(decide.New, item) })
	return list(decide.Fitting(news).News)
}
