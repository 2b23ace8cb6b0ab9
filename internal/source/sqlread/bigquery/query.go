package bigquery

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/samber/lo"
	"github.com/tidwall/gjson"

	"belfry/internal/apperr"
	"belfry/internal/plainjson"
	"belfry/internal/source/sqlread/warehouse"
)

type object = map[string]any

const (
	// wait is how long one call waits for the job. It is short, so that Belfry soon has the id by which to cancel it.
	wait = 2 * time.Second
	// pageRows is the most rows of one page.
	pageRows = 20_000
	// numericScale is the decimals of the type NUMERIC.
	numericScale = 9
)

func placeholder(n int, value any) string {
	if value == nil {
		return "NULL"
	}
	return fmt.Sprint("@p", n)
}

// parameters gives each value the type that its literal would have. BigQuery takes a text for a date or a time where it needs one.
func parameters(args []any) []object {
	list := []object{}
	for i, arg := range args {
		kind, text := "STRING", fmt.Sprint(arg)
		switch value := arg.(type) {
		case nil:
			continue
		case bool:
			kind = "BOOL"
		case int64:
			kind = "INT64"
		case float64:
			text = strconv.FormatFloat(value, 'f', -1, 64)
			_, fraction, _ := strings.Cut(text, ".")
			kind = lo.Ternary(len(fraction) <= numericScale && len(text) < 29, "NUMERIC", "FLOAT64")
		}
		list = append(list, object{"name": fmt.Sprint("p", i+1), "parameterType": object{"type": kind}, "parameterValue": object{"value": text}})
	}
	return list
}

func (s *source) queryOf(statement string, args []any) object {
	return object{
		"query": statement, "useLegacySql": false, "defaultDataset": object{"projectId": s.project, "datasetId": s.dataset},
		"parameterMode": "NAMED", "queryParameters": parameters(args), "maximumBytesBilled": s.maxBytes,
	}
}

// Check implements warehouse.Source.
func (s *source) Check(ctx context.Context, call warehouse.Call, statement string, args []any) error {
	return s.mustOnlyRead(ctx, call, s.queryOf(statement, args))
}

// Query implements warehouse.Source.
func (s *source) Query(ctx context.Context, call warehouse.Call, statement string, args []any, out warehouse.Rows) error {
	query := s.queryOf(statement, args)
	if err := s.mustOnlyRead(ctx, call, query); err != nil {
		return err
	}
	pageSize := min(out.Limit()+1, pageRows)
	request := lo.Assign(query, object{
		"timeoutMs": wait.Milliseconds(), "jobTimeoutMs": strconv.FormatInt(call.Timeout.Milliseconds(), 10),
		"maxResults": pageSize, "formatOptions": object{"useInt64Timestamp": true},
	})
	if s.location != "" {
		request["location"] = s.location
	}
	page, err := s.ask(ctx, call, "queries", nil, request)
	if err != nil {
		return err
	}
	j := job{source: s, call: call, reference: page.Get("jobReference"), pageSize: pageSize}
	for !page.Get("jobComplete").Bool() {
		page, err = j.page(ctx, "")
		if err != nil {
			j.cancel(ctx)
			return err
		}
	}
	return j.read(ctx, page, out)
}

// mustOnlyRead has BigQuery say what a statement is, without running it. It has no read-only mode.
func (s *source) mustOnlyRead(ctx context.Context, call warehouse.Call, query object) error {
	request := object{"configuration": object{"dryRun": true, "query": query}}
	if s.location != "" {
		request["jobReference"] = object{"projectId": s.project, "location": s.location}
	}
	checked, err := s.ask(ctx, call, "jobs", nil, request)
	if err != nil {
		return err
	}
	if failure := checked.Get("status.errorResult"); failure.Exists() {
		return s.refusal(http.StatusBadRequest, failure, "")
	}
	if kind := checked.Get("statistics.query.statementType").Str; kind != "SELECT" {
		return apperr.Invalid("sql", "the database is read-only: a query starts with SELECT or WITH, not %.20s", kind)
	}
	return nil
}

// job is a query that BigQuery has begun.
type job struct {
	*source
	call      warehouse.Call
	reference gjson.Result
	pageSize  int
}

func (j job) id() string { return url.PathEscape(j.reference.Get("jobId").Str) }

func (j job) page(ctx context.Context, token string) (gjson.Result, error) {
	query := url.Values{
		"location": {j.reference.Get("location").Str}, "timeoutMs": {strconv.FormatInt(wait.Milliseconds(), 10)},
		"maxResults": {strconv.Itoa(j.pageSize)}, "formatOptions.useInt64Timestamp": {"true"},
	}
	if token != "" {
		query.Set("pageToken", token)
	}
	return j.ask(ctx, j.call, "queries/"+j.id(), query, nil)
}

// cancel stops the billing for a job that nobody waits for. If it fails, the job's own time limit does.
func (j job) cancel(ctx context.Context) {
	ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), 3*time.Second)
	defer stop()
	_, _ = j.ask(ctx, j.call, "jobs/"+j.id()+"/cancel", url.Values{"location": {j.reference.Get("location").Str}}, object{})
}

func (j job) read(ctx context.Context, page gjson.Result, out warehouse.Rows) (err error) {
	fields := page.Get("schema.fields").Array()
	// Beside a schema, errors are only warnings.
	if len(fields) == 0 {
		return j.refusal(http.StatusBadRequest, page.Get("errors.0"), "")
	}
	if err := out.Start(lo.Map(fields, func(f gjson.Result, _ int) string { return f.Get("name").Str })); err != nil {
		return err
	}
	columns := lo.Map(fields, func(f gjson.Result, _ int) field { return fieldOf(f) })
	for {
		for _, row := range page.Get("rows").Array() {
			cells := row.Get("f").Array()
			values := lo.Map(columns, func(f field, at int) any { return flat(f.value(lo.NthOrEmpty(cells, at).Get("v"))) })
			if more, err := out.Add(values); !more {
				return err
			}
		}
		next := page.Get("pageToken").Str
		if next == "" {
			return nil
		}
		page, err = j.page(ctx, next)
		if err != nil {
			return err
		}
	}
}

// field is a column, or a member of a record.
type field struct {
	name, kind, description string
	isRepeated              bool
	members                 []field
}

func fieldOf(f gjson.Result) field {
	return field{
		name: f.Get("name").Str, kind: f.Get("type").Str, description: f.Get("description").Str, isRepeated: f.Get("mode").Str == "REPEATED",
		members: lo.Map(f.Get("fields").Array(), func(member gjson.Result, _ int) field { return fieldOf(member) }),
	}
}

// value reads a cell. BigQuery sends every plain value as text.
func (f field) value(cell gjson.Result) any {
	if cell.Type == gjson.Null {
		return nil
	}
	if f.isRepeated {
		f.isRepeated = false
		return lo.Map(cell.Array(), func(item gjson.Result, _ int) any { return f.value(item.Get("v")) })
	}
	switch f.kind {
	case "RECORD", "STRUCT":
		record := object{}
		for at, member := range f.members {
			record[member.name] = member.value(cell.Get(fmt.Sprint("f.", at, ".v")))
		}
		return record
	case "BOOLEAN", "BOOL":
		return cell.Str == "true"
	case "TIMESTAMP":
		return time.UnixMicro(cell.Int()).UTC().Format("2006-01-02 15:04:05.999999-07:00")
	case "INTEGER", "INT64", "FLOAT", "FLOAT64", "NUMERIC", "BIGNUMERIC":
		if json.Valid([]byte(cell.Str)) { // NaN and Infinity stay text
			return json.Number(cell.Str)
		}
	}
	return cell.Str
}

// flat writes a list or a record as JSON.
func flat(value any) any {
	switch value.(type) {
	case []any, object:
		return string(plainjson.Encode(value))
	}
	return value
}
