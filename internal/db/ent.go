package db

import (
	"context"
	"database/sql"
	"strings"

	"entgo.io/ent/dialect"
	entsql "entgo.io/ent/dialect/sql"

	"belfry/ent"
)

func (c Conn) client() *ent.Client {
	return ent.NewClient(ent.Driver(entDriver{Conn: entsql.Conn{ExecQuerier: utcExecutor{c.sql}}, dialect: c.Dialect}))
}

// entDriver lets ent use a connection whose transaction, if any, is someone else's.
type entDriver struct {
	entsql.Conn
	dialect string
}

func (d entDriver) Dialect() string                        { return d.dialect }
func (d entDriver) Tx(context.Context) (dialect.Tx, error) { return dialect.NopTx(d), nil }
func (d entDriver) Close() error                           { return nil }

type utcExecutor struct{ executor }

func (e utcExecutor) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	return e.executor.ExecContext(ctx, query, inUTC(args)...)
}

func (e utcExecutor) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	return e.executor.QueryContext(ctx, query, inUTC(args)...)
}

// IDIn is like the IDIn of ent, but sends the ids in one parameter, so that there may be any number of them.
func IDIn(ids []string) func(*entsql.Selector) {
	return func(s *entsql.Selector) {
		c := Conn{Dialect: s.Dialect()}
		before, after, _ := strings.Cut(c.In(s.C("id"), "\x00"), "\x00")
		s.Where(entsql.P(func(b *entsql.Builder) { b.WriteString(before).Arg(c.List(ids)).WriteString(after) }))
	}
}

// ByName is an ent order by name, in any letter case.
func ByName(s *entsql.Selector) { s.OrderExpr(entsql.Expr("lower(" + s.C("name") + ")")) }
