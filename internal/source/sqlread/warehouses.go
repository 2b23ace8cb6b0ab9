package sqlread

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"belfry/internal/netguard"
	"belfry/internal/source/sqlread/bigquery"
	"belfry/internal/source/sqlread/clickhouse"
	"belfry/internal/source/sqlread/warehouse"
)

var warehouses = map[Kind]*warehouse.Kind{
	ClickHouse: &clickhouse.Kind,
	BigQuery:   &bigquery.Kind,
}

// Warehouse is nil for an engine that is reached by a driver of its own.
func (k Kind) Warehouse() *warehouse.Kind { return warehouses[k] }

// Title is the engine's name for people and models.
func (k Kind) Title() string {
	if own := k.Warehouse(); own != nil {
		return own.Title
	}
	return map[Kind]string{Postgres: "PostgreSQL", MySQL: "MySQL", SQLite: "SQLite"}[k]
}

// Advice is a line for a model on a warehouse's SQL. It is empty for other engines.
func (k Kind) Advice() string {
	if own := k.Warehouse(); own != nil {
		return own.Advice + "\n"
	}
	return ""
}

// HasBackslashEscapes reports whether the engine reads strings as MySQL does. These also take # as a comment, and backticks around names.
func (k Kind) HasBackslashEscapes() bool { return k == MySQL || k.Warehouse() != nil }

// DoubleQuotesAreText is false for an engine that has them around names.
func (k Kind) DoubleQuotesAreText() bool {
	return k == MySQL || k.Warehouse() != nil && k.Warehouse().DoubleQuotesAreText
}

func warehouseWith(scheme string) Kind {
	for kind, own := range warehouses {
		if slices.Contains(own.Schemes, strings.ToLower(scheme)) {
			return kind
		}
	}
	return ""
}

type warehouseSession struct {
	kind   Kind
	source warehouse.Source
	call   warehouse.Call
}

func (a *Address) warehouseSession(timeout time.Duration) session {
	client := *netguard.Client(a.reach > Public)
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return warehouseSession{kind: a.Kind, source: a.source, call: warehouse.Call{Client: &client, Timeout: timeout}}
}

func (s warehouseSession) query(ctx context.Context, statement string, args []any, out *collector) error {
	return warehouseError(s.source.Query(ctx, s.call, statement, args, collected{out}))
}

func (s warehouseSession) check(ctx context.Context, statement string, args []any) error {
	return warehouseError(s.source.Check(ctx, s.call, statement, args))
}

func (s warehouseSession) schema(ctx context.Context) (*Schema, error) {
	schema, err := s.source.Schema(ctx, s.call)
	if err != nil {
		return nil, warehouseError(err)
	}
	quoteNames(s.kind, schema)
	return schema, nil
}

func (warehouseSession) close() {}

func warehouseError(err error) error {
	if down, isDown := errors.AsType[warehouse.Down](err); isDown {
		return unreachable(netguard.Scrub(down.Cause))
	}
	return err
}

// collected implements warehouse.Rows.
type collected struct{ *collector }

func (c collected) Start(columns []string) error { return c.start(columns) }
func (c collected) Limit() int                   { return c.limit }

func (c collected) Add(row []any) (bool, error) {
	err := c.add(row)
	return err == nil && !c.Truncated, err
}
