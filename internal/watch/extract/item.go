package extract

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"belfry/internal/apperr"
	"belfry/internal/tmpl"
)

const (
	// MaxItems is the most items that a source may have, and maxSize the most bytes that they may have together.
	MaxItems = 10_000
	maxSize  = 32 << 20
	// MaxSummary is the most characters of the text of an entry or a mail, and the most that a message shows of a line of a page.
	MaxSummary = 2000
)

// Item is one row, entry, mail or piece of a page.
type Item struct {
	// Key may be empty.
	Key   string
	Value json.RawMessage
	// Line is its Markdown. Without one, it is a row of a table.
	Line string
	// Digest stands for its value, in which blanks and the order of keys are no change.
	Digest string
}

// NewItem makes an item with its digest.
func NewItem(key string, value json.RawMessage, line string) Item {
	return Item{Key: key, Value: value, Line: line, Digest: Digest(gjson.GetBytes(value, `@pretty:{"sortKeys":true}`).Raw)}
}

// Digest is the short form in which a watch remembers a text.
func Digest(text string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(text))) }

var (
	// ErrTooMany refuses the item past MaxItems.
	ErrTooMany  = apperr.Limit("", "it has over %d items, which is the most that a watch remembers", MaxItems)
	errTooLarge = apperr.Limit("", "its items are over the limit of %d MiB together", maxSize>>20)
)

// List gathers items within the limits of a source.
type List struct {
	Items []Item
	size  int
}

// Add refuses the first item that passes a limit.
func (l *List) Add(items ...Item) error {
	for _, it := range items {
		l.size += len(it.Key) + len(it.Value)
		if len(l.Items) == MaxItems {
			return ErrTooMany
		}
		if l.size > maxSize {
			return errTooLarge
		}
		l.Items = append(l.Items, it)
	}
	return nil
}

// Records makes items of the members of a list, or of one value alone. keyName is the field that tells them apart, by default id.
// It works in the caller's process.
func Records(values gjson.Result, keyName string) ([]Item, error) {
	keyPath := gjson.Escape(cmp.Or(keyName, "id"))
	if !values.IsArray() {
		values = gjson.Parse("[" + values.Raw + "]")
	}
	var list List
	for _, value := range values.ForEach {
		if err := list.Add(NewItem(value.Get(keyPath).Raw, json.RawMessage(value.Raw), "")); err != nil {
			return nil, err
		}
	}
	hasKey := slices.ContainsFunc(list.Items, func(it Item) bool { return it.Key != "" })
	if keyName != "" && len(list.Items) > 0 && !hasKey {
		names := slices.Sorted(maps.Keys(values.Get("0").Map()))
		return nil, apperr.Invalid("", "no item has the key %s; the first has %s", keyName, tmpl.Shorten(strings.Join(names, ", "), 200))
	}
	return list.Items, nil
}
