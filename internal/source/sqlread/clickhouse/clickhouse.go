// Package clickhouse reads ClickHouse through its HTTP interface. Its maker's client would add 6 MB to the binary.
// https://clickhouse.com/docs/interfaces/http
package clickhouse

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"belfry/internal/apperr"
	"belfry/internal/i18n"
	"belfry/internal/secret"
	"belfry/internal/source/sqlread/warehouse"
	"belfry/internal/tmpl"
)

// Kind is ClickHouse.
var Kind = warehouse.Kind{
	Title: "ClickHouse", Schemes: []string{"clickhouse"}, Parse: parse,
	Dialect: warehouse.Dialect{
		Placeholder: placeholder,
		Days:        map[string]string{"TODAY": "toDate({{date}})", "CURRENT_DATE": "toDate({{date}})", "CURDATE": "toDate({{date}})", "YESTERDAY": "toDate({{yesterday}})"},
		Times:       map[string]string{"NOW": moment, "NOW64": moment, "CURRENT_TIMESTAMP": moment, "UTCTIMESTAMP": moment},
		NextMonth:   "addMonths(toDate(%s), 1)", EndOfMonth: "toLastDayOfMonth(toDate(%s))",
		Advice: "Count days as toDate({{date}}) - 1, and take a time's date as toDate(at, 'Zone/Name'). " +
			"The unmatched side of an outer join has zeros and empty text, and not NULL. A query cannot have a SETTINGS or FORMAT clause.",
	},
}

const moment = "toTimeZone(toDateTime(?, 'UTC'), timezone())"

type source struct {
	server                   string
	user, password, database string
	maxRowsToRead            string
}

const plainPort, securePort = "8123", "8443"

func parse(address *url.URL, _ bool) (warehouse.Source, error) {
	options := address.Query()
	for name := range options {
		if name != "secure" && name != "max_rows_to_read" {
			return nil, i18n.Errorf("has an option that is not supported; the options are %s", "max_rows_to_read, secure")
		}
	}
	isSecure, err := strconv.ParseBool(cmp.Or(options.Get("secure"), strconv.FormatBool(address.Port() != plainPort)))
	if err != nil {
		return nil, i18n.Errorf("has a value of %s that cannot be used", "secure")
	}
	s := &source{user: cmp.Or(address.User.Username(), "default"), database: cmp.Or(strings.Trim(address.Path, "/"), "default")}
	s.password, _ = address.User.Password()
	s.maxRowsToRead = options.Get("max_rows_to_read")
	if _, err := strconv.ParseUint(cmp.Or(s.maxRowsToRead, "0"), 10, 63); err != nil {
		return nil, i18n.Errorf("has a value of %s that cannot be used", "max_rows_to_read")
	}
	switch {
	case address.Hostname() == "":
		return nil, i18n.Errorf("has no host name")
	case address.Port() == "9000" || address.Port() == "9440":
		return nil, i18n.Errorf("has the port of ClickHouse's native protocol; Belfry needs that of its HTTP interface, mostly 8443, or 8123 without TLS")
	case isSecure:
		s.server = "https://" + net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), securePort))
	default:
		s.server = "http://" + net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), plainPort))
	}
	return s, nil
}

func placeholder(n int, value any) string {
	switch value.(type) {
	case nil:
		return "NULL"
	case bool:
		return fmt.Sprintf("{p%d:Bool}", n)
	case int64:
		return fmt.Sprintf("{p%d:Int64}", n)
	case float64:
		return fmt.Sprintf("{p%d:Float64}", n)
	case warehouse.UTC:
		// As a time it compares with any zone's, and its text keeps the clock that it was given.
		return fmt.Sprintf("toDateTime({p%d:String}, 'UTC')", n)
	}
	return fmt.Sprintf("{p%d:String}", n)
}

// escaped writes a parameter's value as a cell of a tab-separated file, which is how the server reads it.
var escaped = strings.NewReplacer(`\`, `\\`, "\t", `\t`, "\n", `\n`, "\r", `\r`)

// Query implements warehouse.Source.
func (s *source) Query(ctx context.Context, call warehouse.Call, statement string, args []any, out warehouse.Rows) error {
	settings, err := s.settings(ctx, call)
	if err != nil {
		return err
	}
	for i, arg := range args {
		if arg != nil {
			settings.Set(fmt.Sprint("param_p", i+1), escaped.Replace(fmt.Sprint(arg)))
		}
	}
	return s.post(ctx, call, settings, statement, out)
}

// Check implements warehouse.Source.
func (s *source) Check(ctx context.Context, call warehouse.Call, statement string, args []any) error {
	return s.Query(ctx, call, "EXPLAIN "+statement, args, &gathered{})
}

// settings are those that keep a query to reading, and within its time. An account that is read-only already may not be sent them.
// It is asked beforehand, since the error for that is the same as for a query that tries to undo them.
func (s *source) settings(ctx context.Context, call warehouse.Call) (url.Values, error) {
	level := &gathered{}
	if err := s.post(ctx, call, url.Values{}, "SELECT value FROM system.settings WHERE name = 'readonly'", level); err != nil {
		return nil, err
	}
	if len(level.rows) != 1 {
		return nil, errStrangeAnswer
	}
	settings := url.Values{}
	readonly := warehouse.Text(level.rows[0][0])
	if readonly == "1" && s.maxRowsToRead != "" {
		return nil, apperr.Conflict("max_rows_to_read cannot be set for an account with readonly=1; set it in the account's profile, and remove it from the address")
	}
	if readonly == "1" {
		return settings, nil
	}
	if readonly != "2" {
		settings.Set("readonly", "1")
	}
	settings.Set("max_execution_time", strconv.Itoa(int(call.Timeout.Seconds())+1))
	settings.Set("cancel_http_readonly_queries_on_client_close", "1")
	// A server may be set to end a query quietly at a limit, with a part of its answer.
	settings.Set("timeout_overflow_mode", "throw")
	if s.maxRowsToRead != "" {
		settings.Set("max_rows_to_read", s.maxRowsToRead)
	}
	return settings, nil
}

func (s *source) post(ctx context.Context, call warehouse.Call, settings url.Values, statement string, out warehouse.Rows) error {
	settings.Set("database", s.database)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.server+"/?"+settings.Encode(), strings.NewReader(statement))
	if err != nil {
		return errStrangeAnswer
	}
	request.SetBasicAuth(s.user, s.password)
	request.Header.Set("X-ClickHouse-Format", "JSONCompact")
	response, err := call.Client.Do(request)
	if err != nil {
		return warehouse.Down{Cause: err}
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode == http.StatusOK {
		return s.read(response, out)
	}
	said, _ := io.ReadAll(io.LimitReader(response.Body, maxException)) // the status decides
	if code := exceptionIn(string(said)); code != nil {
		return s.refusal(code)
	}
	if response.StatusCode >= http.StatusInternalServerError || response.StatusCode == http.StatusTooManyRequests {
		return warehouse.Down{Cause: i18n.Errorf("%s", response.Status)}
	}
	return apperr.Conflict("the database refused the connection: %s", response.Status)
}

// The server's codes for a failure of the moment, such as too many queries or a lost replica, and for a refused sign-in or database.
var (
	passingCodes = []int{202, 203, 209, 210, 242, 279, 999}
	signInCodes  = []int{81, 192, 193, 194, 195, 516}
)

func (s *source) refusal(e *exception) error {
	words := tmpl.OneLine(secret.Hide(e.words, s.password), 600)
	switch {
	case slices.Contains(passingCodes, e.code):
		return warehouse.Down{Cause: i18n.Errorf("%s", words)}
	case slices.Contains(signInCodes, e.code):
		return apperr.Conflict("the database refused the connection: %s", words)
	}
	return apperr.Invalid("sql", "%s", words)
}

var schemaQueries = warehouse.SchemaQueries{
	Zone:    "SELECT timezone()",
	Tables:  "SELECT name, comment, engine LIKE '%View', total_rows FROM system.tables WHERE database = currentDatabase() AND NOT startsWith(name, '.inner') ORDER BY name",
	Columns: "SELECT table, name, type, comment, NULL FROM system.columns WHERE database = currentDatabase() ORDER BY table, position",
	// A primary key only orders the rows, and does not say that they differ.
	Keys: "SELECT '', '', '' WHERE 0",
}

// Schema implements warehouse.Source.
func (s *source) Schema(ctx context.Context, call warehouse.Call) (*warehouse.Schema, error) {
	return schemaQueries.Read(func(statement string) ([][]any, bool, error) {
		out := &gathered{}
		err := s.post(ctx, call, url.Values{}, statement, out)
		return out.rows, len(out.rows) >= out.Limit(), err
	})
}

// gathered takes the rows of one of Belfry's own statements.
type gathered struct{ rows [][]any }

func (*gathered) Start([]string) error { return nil }
func (*gathered) Limit() int           { return 300_000 }

func (g *gathered) Add(row []any) (bool, error) {
	g.rows = append(g.rows, row)
	return len(g.rows) < g.Limit(), nil
}
