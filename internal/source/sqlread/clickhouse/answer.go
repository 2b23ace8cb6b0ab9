package clickhouse

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/samber/lo"

	"belfry/internal/apperr"
	"belfry/internal/plainjson"
	"belfry/internal/source/sqlread/warehouse"
)

const maxException = 64 << 10

var errStrangeAnswer = apperr.Invalid("sql", "the answer is not in the form that was asked for; leave out a FORMAT clause, and check that this is ClickHouse's HTTP port")

// exception is a failure as the server words it.
type exception struct {
	code  int
	words string
}

var exceptionText = regexp.MustCompile(`(?s)Code: (\d+)\. DB::\w*Exception: (.*?)(?: \(version [^\n]*|"\s*}\s*)?\s*$`)

func exceptionIn(text string) *exception {
	var wrapped struct{ Exception string }
	if json.Unmarshal([]byte(text), &wrapped) == nil {
		text = wrapped.Exception
	}
	match := exceptionText.FindStringSubmatch(text)
	if match == nil {
		return nil
	}
	code, _ := strconv.Atoi(match[1]) // it has only digits
	return &exception{code: code, words: match[2]}
}

// answer reads the object {"meta": […], "data": […], "rows": N} a row at a time.
type answer struct {
	decoder *json.Decoder
	body    *io.LimitedReader
	zone    string
	cells   []func(any) any
	// isWhole says that the count of rows has come, which follows the last of them. A failure can follow the status 200.
	isWhole   bool
	exception string
}

var errEnough = errors.New("no more rows are wanted")

// refusedRow is the error of whoever takes the rows.
type refusedRow struct{ error }

func (s *source) read(response *http.Response, out warehouse.Rows) error {
	a := &answer{body: &io.LimitedReader{R: response.Body, N: warehouse.MaxAnswer}, zone: response.Header.Get("X-ClickHouse-Timezone")}
	a.decoder = json.NewDecoder(a.body)
	a.decoder.UseNumber()
	err := a.members(out)
	if refused, isRefused := errors.AsType[refusedRow](err); isRefused {
		return refused.error
	}
	if errors.Is(err, errEnough) || err == nil && a.isWhole && a.exception == "" {
		return nil
	}
	rest, _ := io.ReadAll(io.LimitReader(io.MultiReader(a.decoder.Buffered(), a.body), maxException)) // whatever has come may say why
	if e := exceptionIn(cmp.Or(a.exception, string(rest))); e != nil {
		return s.refusal(e)
	}
	if a.cells == nil || err == nil {
		return errStrangeAnswer
	}
	return warehouse.Down{Cause: err}
}

func (a *answer) members(out warehouse.Rows) error {
	if opening, err := a.decoder.Token(); err != nil || opening != json.Delim('{') {
		return errStrangeAnswer
	}
	for a.decoder.More() {
		name, err := a.decoder.Token()
		if err != nil {
			return err
		}
		switch name {
		case "meta":
			err = a.meta(out)
		case "data":
			err = a.data(out)
		case "exception":
			err = a.decoder.Decode(&a.exception)
		default:
			a.isWhole = a.isWhole || name == "rows"
			err = a.decoder.Decode(&json.RawMessage{})
		}
		if err != nil {
			return err
		}
	}
	_, err := a.decoder.Token()
	return err
}

func (a *answer) meta(out warehouse.Rows) error {
	type column struct{ Name, Type string }
	var columns []column
	if err := a.decoder.Decode(&columns); err != nil {
		return err
	}
	a.cells = lo.Map(columns, func(c column, _ int) func(any) any { return readerOf(c.Type, a.zone) })
	if err := out.Start(lo.Map(columns, func(c column, _ int) string { return c.Name })); err != nil {
		return refusedRow{err}
	}
	return nil
}

func (a *answer) data(out warehouse.Rows) error {
	if _, err := a.decoder.Token(); err != nil {
		return err
	}
	for a.decoder.More() {
		a.body.N = warehouse.MaxAnswer
		var cells any
		if err := a.decoder.Decode(&cells); err != nil {
			return err
		}
		row, isRow := cells.([]any)
		if !isRow || len(row) != len(a.cells) {
			return refusedRow{errStrangeAnswer}
		}
		for i, read := range a.cells {
			row[i] = read(row[i])
		}
		more, err := out.Add(row)
		if err != nil {
			return refusedRow{err}
		}
		if !more {
			return errEnough
		}
	}
	_, err := a.decoder.Token()
	return err
}

var (
	wrappers   = regexp.MustCompile(`^(?:Nullable\(|LowCardinality\(|SimpleAggregateFunction\(\w+, )+`)
	numberType = regexp.MustCompile(`^(?:U?Int\d|Decimal|Float)`)
	ownZone    = regexp.MustCompile(`'([^']+)'`)
)

// readerOf returns how the cells of a type are read. Some servers put large numbers in quotes, and a time comes without its zone.
func readerOf(typeName, serverZone string) func(cell any) any {
	typeName = wrappers.ReplaceAllString(typeName, "")
	isNumber := numberType.MatchString(typeName)
	var zone *time.Location
	if strings.HasPrefix(typeName, "DateTime") {
		zone, _ = time.LoadLocation(cmp.Or(lo.NthOrEmpty(ownZone.FindStringSubmatch(typeName), 1), serverZone)) // without it, the time stays as it came
	}
	return func(cell any) any {
		switch value := cell.(type) {
		case []any, map[string]any:
			return string(plainjson.Encode(value))
		case string:
			if isNumber {
				return json.Number(value)
			}
			return withOffset(value, zone)
		}
		return cell
	}
}

func withOffset(text string, zone *time.Location) string {
	if zone == nil {
		return text
	}
	at, err := time.ParseInLocation(time.DateTime, text, zone)
	if err != nil {
		return text
	}
	return at.Format("2006-01-02 15:04:05.999999999-07:00")
}
