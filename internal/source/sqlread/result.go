package sqlread

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/samber/lo"

	"belfry/internal/apperr"
	"belfry/internal/table"
)

var errLargeValue = apperr.Limit("sql", "a row is too large; the limit is %d MiB for a value", maxValue>>20)

// collector gathers rows until a limit is reached.
type collector struct {
	Result
	limit, size int
	// room is the size at which the result is cut.
	room int
	// packer, with a limit of whole, takes the rows in place of Rows.
	packer *table.Packer
}

func newCollector(limit int) *collector {
	return &collector{limit: limit, room: maxResult, Result: Result{Rows: [][]any{}}}
}

func (c *collector) start(columns []string) error {
	if len(columns) > maxColumns {
		return apperr.Limit("sql", "the result has %d columns; the limit is %d", len(columns), maxColumns)
	}
	c.Columns = columns
	if c.limit == whole {
		c.packer = table.NewPacker(columns)
	}
	return nil
}

// add takes a row, or sets Truncated when there is no room for it.
func (c *collector) add(row []any) error {
	for i, cell := range row {
		row[i] = plain(cell)
		text, _ := row[i].(string)
		if len(text) > maxValue {
			return errLargeValue
		}
		c.size += 16 + len(text)
	}
	if c.packer != nil {
		// A size past the limit stops the reading.
		c.Truncated = !c.packer.Add(row)
		c.size = lo.Ternary(c.Truncated, c.room+1, 0)
		return nil
	}
	c.Truncated = len(c.Rows) == c.limit || c.size > c.room
	if !c.Truncated {
		c.Rows = append(c.Rows, row)
	}
	return nil
}

func (c *collector) result() *Result {
	if c.packer != nil {
		c.Packed = c.packer.Bytes()
	}
	return &c.Result
}

// plain makes a driver's value one that JSON and every database can hold.
func plain(cell any) any {
	switch v := cell.(type) {
	case nil, bool, int64:
		return v
	case float64:
		if math.IsNaN(v) || math.IsInf(v, 0) {
			return fmt.Sprint(v)
		}
		return v
	case []byte:
		return plain(string(v))
	case string:
		if !utf8.ValidString(v) || strings.ContainsRune(v, 0) {
			return fmt.Sprintf("(%d bytes of binary data)", len(v))
		}
		return v
	default:
		return number(fmt.Sprint(v))
	}
}

// number reads a database's decimal. One whose whole part a float would change stays text.
func number(text string) any {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return n
	}
	if f, err := strconv.ParseFloat(text, 64); err == nil && (math.Abs(f) < 1<<53 || strings.ContainsAny(text, "eE")) {
		return f
	}
	return text
}

// Quote writes a name as an engine's SQL needs it: bare when it is a plain word, else in quotes.
func Quote(kind Kind, name string) string {
	if name != "" && word.FindString(name) == name && (kind != Postgres || strings.ToLower(name) == name) && !reserved[strings.ToLower(name)] {
		return name
	}
	mark := `"`
	if kind.HasBackslashEscapes() {
		mark = "`"
	}
	return mark + strings.ReplaceAll(name, mark, mark+mark) + mark
}

// reserved are the keywords that people commonly give to tables and columns.
var reserved = map[string]bool{
	"case": true, "check": true, "column": true, "default": true, "desc": true, "end": true, "from": true, "group": true,
	"in": true, "index": true, "key": true, "limit": true, "order": true, "rank": true, "references": true, "select": true,
	"set": true, "table": true, "to": true, "transaction": true, "user": true, "values": true, "when": true, "where": true,
}

// withoutZones turns each UTC into its text, and reports whether there was one.
func withoutZones(args []any) (plain []any, zoned bool) {
	plain = slices.Clone(args)
	for i, arg := range args {
		if moment, ok := arg.(UTC); ok {
			plain[i] = string(moment)
			zoned = true
		}
	}
	return plain, zoned
}
