package datasource

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyWhatMustBeAnUploadedTableCountsAsRead(t *testing.T) {
	for query, want := range map[string][]string{
		`SELECT * FROM sales s JOIN "Sales regions" r ON r.id = s.region`:    {"sales", "Sales regions"},
		`SELECT * FROM main.sales -- FROM old`:                               {"sales"},
		`WITH recent AS (SELECT * FROM sales) SELECT * FROM recent`:          {"sales"},
		`WITH RECURSIVE n(i) AS (SELECT 1 UNION SELECT i FROM n) SELECT 1`:   nil,
		`SELECT 'FROM text' FROM json_each('[]') WHERE a IS DISTINCT FROM b`: nil,
		`SELECT name FROM sqlite_master`:                                     nil,
	} {
		assert.Equal(t, want, new(Service).TablesRead(query), query)
	}
}
