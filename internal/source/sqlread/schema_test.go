package sqlread

import (
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var shops = map[Kind][]string{
	Postgres: {
		"CREATE TYPE mood AS ENUM ('open', 'it''s paid')", "CREATE TABLE buyers (id int PRIMARY KEY)",
		"CREATE TABLE deals (id int PRIMARY KEY, buyer int REFERENCES buyers(id), net numeric, state mood, size varchar(2) CHECK (size IN ('S', 'XL')))",
		"COMMENT ON TABLE deals IS 'One each'", "COMMENT ON COLUMN deals.net IS 'official'",
	},
	MySQL: {
		"CREATE TABLE buyers (id int PRIMARY KEY)",
		"CREATE TABLE deals (id int PRIMARY KEY, buyer int, net decimal(9,2) COMMENT 'official', FOREIGN KEY (buyer) REFERENCES buyers(id)) COMMENT 'One each'",
	},
	SQLite: {
		"CREATE TABLE buyers (id int PRIMARY KEY)",
		"CREATE TABLE deals ( -- One each\n id int PRIMARY KEY,\n buyer int REFERENCES buyers(id),\n \"net\" real DEFAULT '--' -- official\n)",
	},
}

func testSchemaHasMeaning(t *testing.T, a *Address, s server) {
	run(t, s.admin, append(shops[a.Kind], "CREATE VIEW big_deals AS SELECT id FROM deals")...)
	defer run(t, s.admin, "DROP VIEW big_deals", "DROP TABLE deals", "DROP TABLE buyers")
	if a.Kind == Postgres {
		run(t, s.admin, "GRANT SELECT ON buyers, deals, big_deals TO PUBLIC")
		defer run(t, s.admin, "DROP TYPE mood CASCADE")
	}
	schema, err := a.Schema(t.Context())
	require.NoError(t, err)
	tables := lo.KeyBy(schema.Tables, func(t Table) string { return t.Name })
	assert.True(t, tables["big_deals"].IsView)
	deals := tables["deals"]
	assert.Equal(t, "One each", deals.Comment)
	assert.True(t, deals.Columns[0].IsKey)
	assert.Equal(t, "buyers.id", deals.Columns[1].References)
	assert.Equal(t, "official", deals.Columns[2].Comment)
	if a.Kind == Postgres {
		assert.Equal(t, []string{"'open', 'it''s paid'", "'S', 'XL'"}, []string{deals.Columns[3].Values, deals.Columns[4].Values})
	}
}
