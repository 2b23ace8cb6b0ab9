package sqltmpl

import (
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"

	"belfry/internal/figure"
	"belfry/internal/tmpl"
)

const sumOfSales = "SELECT sum(x) FROM sales "

var filtersOfQueries = map[string]string{
	sumOfSales + "WHERE status='paid' and store='North'":                                        "status: paid; store: North",
	sumOfSales + "WHERE day BETWEEN 1 AND 2 AND ('North' = s.\"Store\") ORDER BY 1;":            "store: North",
	sumOfSales + "GROUP BY store HAVING lower(store) = lower('Hawke''s Bay')":                   "store: Hawke's Bay",
	sumOfSales + "WHERE store = {{params.store}}":                                               "store: North",
	sumOfSales + "WHERE store LIKE '%{{params.store}}%' AND till = 101":                         "store: North; till: 101",
	sumOfSales + "WHERE store ILIKE '%' || {{params.store}} || '%'":                             "store: North",
	sumOfSales + "WHERE 매장::text = '서울' -- AND store = 'South'":                                 "매장: 서울",
	sumOfSales + "WHERE store='North' or store='South'":                                         "store: North, South",
	sumOfSales + "WHERE store IN ('North', 'South') AND (a = 'b' OR c = 'd')":                   "store: North, South",
	sumOfSales + "JOIN stores s ON s.id = sid AND s.name = 'North' LEFT JOIN b ON b.kind = 'x'": "name: North",

	"WITH n AS (SELECT * FROM sales WHERE store = 'North') SELECT sum(x) FROM n JOIN products USING (id)":        "store: North",
	"WITH n(x) AS (SELECT x FROM sales WHERE store IN ('North', 'South')) SELECT x FROM n WHERE store = 'South'": "store: South",
	"SELECT sum(x) FROM (SELECT * FROM sales WHERE store = 'North') n":                                           "store: North",
	"SELECT (" + sumOfSales + "WHERE store = 'North')":                                                           "store: North",
	"SELECT sum(CASE WHEN kind = 'a' THEN x END) FROM sales WHERE store = 'North'":                               "store: North",

	sumOfSales + "WHERE store = 'North' OR x > 5":                                                       "",
	sumOfSales + "WHERE store != 'North' AND NOT a = 'b' AND c NOT IN ('d') AND e >= 'f'":               "",
	sumOfSales + "WHERE NOT (store = 'North') AND a = b AND c = {{secrets.key}}":                        "",
	sumOfSales + "WHERE CASE WHEN a AND store = 'North' AND b THEN 1 ELSE 1 END":                        "",
	sumOfSales + "WHERE customer IN (SELECT customer FROM sales WHERE store = 'North')":                 "",
	sumOfSales + "WHERE store = 'North' UNION ALL " + sumOfSales + "WHERE store = 'South'":              "",
	"SELECT sum(x), (" + sumOfSales + ") FROM sales WHERE store = 'North'":                              "",
	"WITH n AS (SELECT * FROM sales WHERE store = 'North') " + sumOfSales:                               "",
	"WITH n AS (" + sumOfSales + "WHERE store = 'North'), a AS (" + sumOfSales + ") SELECT * FROM n, a": "",
	"SELECT sum(x) FILTER (WHERE store = 'North') FROM sales WHERE store IN ('North', 'South')":         "",
}

func TestFiltersSayWhoseRowsAQueryGives(t *testing.T) {
	vars := &tmpl.Vars{Params: []byte(`{"store":"North"}`)}
	for query, want := range filtersOfQueries {
		got := lo.Map(Filters(query, vars), func(f figure.Filter, _ int) string { return f.Column + ": " + strings.Join(f.Names, ", ") })
		assert.Equal(t, want, strings.Join(got, "; "), query)
	}
}

func TestFiltersBearAQueryThatBreaksOff(t *testing.T) {
	for query := range filtersOfQueries {
		for at := range query {
			assert.NotPanics(t, func() { Filters(query[:at], &tmpl.Vars{}) }, query[:at])
			assert.NotPanics(t, func() { Filters(query[at:], &tmpl.Vars{}) }, query[at:])
		}
	}
}
