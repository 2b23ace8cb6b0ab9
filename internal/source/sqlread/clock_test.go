package sqlread_test

import (
	"cmp"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"belfry/internal/source/sqlread"
	"belfry/internal/source/sqltmpl"
	"belfry/internal/tmpl"
)

// The test is here, and not beside package sqltmpl, because it needs the three engines.
func TestEachSpellingOfTheClockGivesWayToTheTick(t *testing.T) {
	t.Parallel()
	vars := &tmpl.Vars{ScheduledAt: time.Date(2020, 3, 1, 12, 30, 0, 0, time.UTC)}
	// Each expression has what it must give at that tick; nothing, if it reads no clock.
	for kind, expressions := range map[sqlread.Kind]map[string]string{
		sqlread.SQLite: {
			"date('now', '-1 day')": "2020-02-29", "DATE('NOW', 'start of month')": "2020-03-01", "date()": "2020-03-01", "date('now', '+12 hours')": "2020-03-02",
			"current_date": "2020-03-01", "CURRENT_TIMESTAMP": "2020-03-01 12:30:00", "current_time": "12:30:00", "datetime()": "2020-03-01 12:30:00",
			"strftime('%Y-%m', 'now')": "2020-03", "strftime('%Y')": "2020", "unixepoch()": "1583065800", "round(julianday('now') - julianday('2020-02-28 12:30'))": "2",
			"'now' = 'current_date' /* date() */": "", "date('2020-01-01')": "",
		},
		sqlread.Postgres: {
			"current_date - 1": "2020-02-29", "(now() - interval '1 day')::date": "2020-02-29", "date_trunc('month', CURRENT_TIMESTAMP(0))::date": "2020-03-01",
			"pg_catalog.now()::date": "2020-03-01", "localtimestamp::date": "2020-03-01", "clock_timestamp()::date": "2020-03-01", "localtime": "12:30:00",
			"'yesterday'::date": "2020-02-29", "DATE 'today'": "2020-03-01", "CAST('tomorrow' AS date)": "2020-03-02", "timestamp 'now'::date": "2020-03-01",
			"DATE '2020-02-29' = 'yesterday'": "true", "age(DATE '2020-02-28')::text": "2 days",
			"'today' AS now": "", "age(DATE '2020-02-28', DATE '2020-01-01')": "", "'a' = 'today'::text": "",
		},
		sqlread.MySQL: {
			"CURDATE() - INTERVAL 1 DAY": "2020-02-29", "current_date": "2020-03-01", "CURRENT_DATE()": "2020-03-01", "DATE(NOW())": "2020-03-01", "HOUR(SYSDATE())": "12",
			"YEAR(CURRENT_TIMESTAMP)": "2020", "HOUR(CURTIME())": "12", "UTC_DATE": "2020-03-01", "DATE(UTC_TIMESTAMP())": "2020-03-01", "UNIX_TIMESTAMP()": "1583065800",
			"UNIX_TIMESTAMP('2020-01-01')": "", "'it\\'s now()' # now()": "",
		},
	} {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			address := sqlread.StartEngine(t, kind)
			value := func(query string) string {
				statement, params := sqltmpl.Bind(query, vars)
				result, err := address.Query(t.Context(), sqlread.Query{SQL: statement, Params: params})
				require.NoError(t, err, query)
				return fmt.Sprint(result.Rows[0][0])
			}
			for expression, want := range expressions {
				query := "SELECT " + expression
				clocks := sqltmpl.Clocks(kind, query)
				if want == "" {
					assert.Empty(t, clocks, query)
					continue
				}
				require.Len(t, clocks, 1, query)
				clock := clocks[0]
				assert.Regexp(t, `^\d{4}-\d\d-\d\d$`, value(clock.Probe))
				assert.Equal(t, want, value(query[:clock.Start]+cmp.Or(clock.Day, clock.UTC)+query[clock.End:]), query)
			}
		})
	}
}

func TestPostgreSQLCountsFromADayWithoutACast(t *testing.T) {
	t.Parallel()
	address := sqlread.StartEngine(t, sqlread.Postgres)
	vars := &tmpl.Vars{ScheduledAt: time.Date(2020, 3, 1, 12, 30, 0, 0, time.UTC)}
	for expression, want := range map[string]string{
		"{{date}} - 1": "2020-02-29", "({{date}} - interval '7 days')::date": "2020-02-23", "DATE '{{date}}' + 1": "2020-03-02",
		"date_trunc('month', {{yesterday}})::date": "2020-02-01", "extract(dow from {{yesterday}})": "6", "to_char({{date}}, 'IYYY-IW')": "2020-09",
		"'2020-03-01'::text = {{date}} AND {{date}} - 1 = {{yesterday}}":                    "true",
		"make_date(CAST('{{date.year}}' AS INTEGER), CAST('{{date.month}}' AS INTEGER), 1)": "2020-03-01",
	} {
		statement, params := sqltmpl.Bind("SELECT "+expression, vars)
		result, err := address.Query(t.Context(), sqlread.Query{SQL: statement, Params: params})
		require.NoError(t, err, expression)
		assert.Equal(t, want, fmt.Sprint(result.Rows[0][0]), expression)
	}
}
