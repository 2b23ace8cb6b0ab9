package db

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/jackc/pgx/v5/pgconn"

	"belfry/ent"
	"belfry/internal/db/live"
)

// Tx is one transaction: an ent client, raw SQL and the queue, which commit together or not at all.
type Tx struct {
	*ent.Client
	Conn
	db       *DB
	tx       *sql.Tx
	changes  []live.Change
	after    []func()
	gathered []gathering
	// result is what the function of Get returned.
	result any
}

type txKey struct{}

// deadlockTries is how often a transaction that PostgreSQL picked as a deadlock's victim is run.
const deadlockTries = 4

// Tx runs fn in a transaction, and commits when it returns nil. fn may be run again after a
// deadlock, so effects outside the database belong in AfterCommit. SQLite has one writer: fn
// must not wait for the network, nor start another Tx except with a context from Tx.Context.
func (d *DB) Tx(ctx context.Context, fn func(tx *Tx) error) error {
	if outer, ok := ctx.Value(txKey{}).(*Tx); ok && outer.db == d {
		return fn(outer)
	}
	for try := 1; ; try++ {
		err := d.once(ctx, fn)
		if !isDeadlock(err) || try == deadlockTries {
			return err
		}
	}
}

func isDeadlock(err error) bool {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	return ok && refusal.Code == "40P01"
}

func (d *DB) once(ctx context.Context, fn func(tx *Tx) error) error {
	leave, err := d.awaitTurn(ctx)
	if err != nil {
		return err
	}
	defer leave()
	inner, err := d.writer.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = inner.Rollback() }()
	tx := &Tx{Conn: Conn{Dialect: d.Dialect, sql: inner}, db: d, tx: inner}
	tx.Client = tx.client()
	if d.runInterceptor != nil {
		tx.Run.Intercept(d.runInterceptor(tx.Client))
	}
	if err := fn(tx); err != nil {
		return err
	}
	if err := tx.FlushAll(ctx); err != nil {
		return err
	}
	if rider, ok := ctx.Value(riderKey{}).(Rider); ok {
		if err := rider(tx, tx.result); err != nil {
			return err
		}
	}
	if err := inner.Commit(); err != nil {
		return err
	}
	leave()
	for _, f := range tx.after {
		f()
	}
	if len(tx.changes) > 0 {
		slices.SortStableFunc(tx.changes, func(a, b live.Change) int { return strings.Compare(a.Topic, b.Topic) })
		d.Bus.Publish(tx.changes...)
	}
	return nil
}

type urgentKey struct{}

// Urgent returns a context whose transactions wait for SQLite's writer behind one other at most.
func Urgent(ctx context.Context) context.Context { return context.WithValue(ctx, urgentKey{}, true) }

// awaitTurn lines up the transactions that are not urgent.
func (d *DB) awaitTurn(ctx context.Context) (leave func(), err error) {
	if d.Postgres() || ctx.Value(urgentKey{}) != nil {
		return func() {}, nil
	}
	select {
	case d.turn <- struct{}{}:
		return sync.OnceFunc(func() { <-d.turn }), nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// A Rider adds its writes to a transaction that is about to commit. result is the value that Get is about to return, or nil.
type Rider func(tx *Tx, result any) error

type riderKey struct{}

// WithRider returns a context whose transactions each call r, after the riders that it has.
func WithRider(ctx context.Context, r Rider) context.Context {
	earlier, ok := ctx.Value(riderKey{}).(Rider)
	if !ok {
		return context.WithValue(ctx, riderKey{}, r)
	}
	return context.WithValue(ctx, riderKey{}, Rider(func(tx *Tx, result any) error {
		if err := earlier(tx, result); err != nil {
			return err
		}
		return r(tx, result)
	}))
}

// KeepRider returns ctx with the rider of another context.
func KeepRider(ctx, from context.Context) context.Context {
	return context.WithValue(ctx, riderKey{}, from.Value(riderKey{}))
}

// Get is Tx for a function that returns a value.
func Get[T any](ctx context.Context, d *DB, fn func(tx *Tx) (T, error)) (T, error) {
	var value T
	err := d.Tx(ctx, func(tx *Tx) (err error) {
		value, err = fn(tx)
		tx.result = value
		return err
	})
	if err != nil {
		var zero T
		return zero, err
	}
	return value, nil
}

// Context returns a context in which DB.Tx and DB.Read join this transaction, so that several
// service calls commit as one. Use it from one goroutine at a time.
func (tx *Tx) Context(ctx context.Context) context.Context {
	return context.WithValue(ctx, txKey{}, tx)
}

// Committed returns a context whose reads see only what is committed, even if ctx carries a transaction.
func Committed(ctx context.Context) context.Context {
	return context.WithValue(ctx, txKey{}, nil)
}

// readers sends a query to the transaction that its context carries, or else to the pool.
type readers struct{ db *DB }

func (r readers) of(ctx context.Context) executor {
	if tx, ok := ctx.Value(txKey{}).(*Tx); ok && tx.db == r.db {
		return tx.tx
	}
	return r.db.reader
}

func (r readers) ExecContext(context.Context, string, ...any) (sql.Result, error) {
	return nil, errors.New("a write needs DB.Tx")
}

func (r readers) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	return r.of(ctx).QueryContext(ctx, query, args...)
}

func (r readers) QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row {
	return r.of(ctx).QueryRowContext(ctx, query, args...)
}

// Publish tells subscribers of changes, once the transaction has committed.
func (tx *Tx) Publish(changes ...live.Change) { tx.changes = append(tx.changes, changes...) }

// AfterCommit runs f once the transaction has committed.
func (tx *Tx) AfterCommit(f func()) { tx.after = append(tx.after, f) }

// Lock keeps other transactions from changing rows until this one ends. Lock a schedule before its runs.
func (tx *Tx) Lock(ctx context.Context, table string, ids ...string) error {
	if !tx.Postgres() || len(ids) == 0 {
		return nil // SQLite's one writer has locked everything
	}
	_, err := tx.Exec(ctx, `SELECT 1 FROM "`+table+`" WHERE id = ANY($1::text[]) ORDER BY id FOR NO KEY UPDATE`, ids)
	return err
}

// ByKey tells PostgreSQL that this transaction finds all its rows by their keys. Its statistics
// lag behind a burst, and it would otherwise read a whole table for each batch.
func (tx *Tx) ByKey(ctx context.Context) error {
	if !tx.Postgres() {
		return nil
	}
	_, err := tx.Exec(ctx, `SET LOCAL enable_seqscan = off; SET LOCAL enable_hashjoin = off; SET LOCAL enable_mergejoin = off;
		SET LOCAL plan_cache_mode = force_generic_plan`)
	return err
}

// LockName makes transactions that name the same thing take turns.
func (tx *Tx) LockName(ctx context.Context, name string) error {
	if !tx.Postgres() {
		return nil
	}
	_, err := tx.Exec(ctx, "SELECT pg_advisory_xact_lock(hashtextextended($1, 0))", name)
	return err
}

// SkipLocked ends a SELECT that locks its rows and passes over those that another transaction holds.
func (tx *Tx) SkipLocked() string {
	if tx.Postgres() {
		return " FOR NO KEY UPDATE SKIP LOCKED"
	}
	return ""
}

// Savepoint undoes fn's writes when it fails, and leaves the transaction usable.
func (tx *Tx) Savepoint(ctx context.Context, fn func() error) error {
	if err := tx.FlushAll(ctx); err != nil {
		return err
	}
	if _, err := tx.Exec(ctx, "SAVEPOINT part"); err != nil {
		return err
	}
	changes, after := tx.changes, tx.after
	err := fn()
	if err != nil {
		tx.changes, tx.after = changes, after
		tx.gathered = nil
		if _, undoErr := tx.Exec(ctx, "ROLLBACK TO SAVEPOINT part"); undoErr != nil {
			return errors.Join(undoErr, err)
		}
	}
	_, releaseErr := tx.Exec(ctx, "RELEASE SAVEPOINT part")
	return errors.Join(err, releaseErr)
}
