package watch

import (
	"context"
	"encoding/json"

	"github.com/samber/lo"
	"github.com/tidwall/gjson"

	"belfry/internal/i18n"
	"belfry/internal/source/datasource"
	"belfry/internal/watch/decide"
	"belfry/internal/watch/extract"
)

// onlyPart names the part of a source that has just one.
const onlyPart = ""

// reading is what a source gave.
type reading struct {
	parts []decide.Reading
	// fields are what a condition can read beside the items, such as status and body.
	fields map[string]json.RawMessage
	// unfetched counts the new mails beyond those among the items.
	unfetched int
	// remark says what was left unread, for whoever looks at a check that had nothing to tell.
	remark i18n.Text
}

func (r reading) items() []extract.Item {
	return lo.FlatMap(r.parts, func(part decide.Reading, _ int) []extract.Item { return part.Items })
}

func (c *check) read(ctx context.Context) (reading, error) {
	switch from := c.Source; {
	case from.SQL != nil:
		return c.readRows(ctx)
	case from.Feed != nil:
		return c.readFeeds(ctx)
	case from.Mailbox != nil:
		return c.readMail(ctx)
	}
	return c.readAddress(ctx)
}

// keyName is the field that tells items apart. A condition compares no items, and so needs none.
func (w spec) keyName() string {
	if w.Condition != "" {
		return ""
	}
	return w.ItemKey
}

func (c *check) readRows(ctx context.Context) (r reading, err error) {
	output, err := c.Flows.Query(ctx, c.attempt, c.Source.SQL, c.vars, datasource.Query{MaxRows: extract.MaxItems})
	if err != nil {
		return r, err
	}
	if err := json.Unmarshal(output, &r.fields); err != nil {
		return r, err
	}
	items, err := extract.Records(gjson.GetBytes(output, "rows"), c.keyName())
	r.parts = []decide.Reading{{Part: onlyPart, Shape: decide.WholeList, Items: items}}
	return r, err
}
