// Package db opens Belfry's database, on SQLite or PostgreSQL, and runs the transactions
// that ent and River share.
package db

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"time"

	"entgo.io/ent/dialect"
	"github.com/gofrs/flock"
	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	_ "github.com/mattn/go-sqlite3" // the driver "sqlite3"
	"github.com/riverqueue/river"

	"belfry/ent"
	_ "belfry/ent/runtime" // defaults and the privacy policy
	"belfry/internal/db/live"
	"belfry/internal/id"
)

// FileName is the SQLite database's name in the data folder.
const FileName = "belfry.db"

const (
	sqliteReaders       = 8
	postgresConnections = 20
)

const postgresSession = `
	-- Compiling a plan costs more than any of Belfry's statements.
	SET jit = off;
	-- The queue is empty at rest. A plan kept from then would scan it once for each job of a burst.
	SET plan_cache_mode = force_custom_plan;
	-- A frozen instance must not keep its row locks past its leases.
	SET idle_in_transaction_session_timeout = '15s'`

// SessionPrefix starts the application_name of a connection.
const SessionPrefix = "belfry "

// Location says where a database is: at URL when that is set, else in a file in Dir.
type Location struct{ URL, Dir string }

// DB is an open database.
type DB struct {
	// Conn runs raw queries on the readers. No privacy rule applies to them.
	Conn
	// Read answers queries. Every write goes through Tx.
	Read     *ent.Client
	Bus      *live.Bus
	Location Location
	// Session names this process's connections to PostgreSQL, by which others see that they have closed.
	Session string

	mu             sync.Mutex
	rounds         map[string]*round
	writer, reader *sql.DB
	queue          *river.Client[*sql.Tx]
	stopRelay      func()
	turn           chan struct{}
	runInterceptor func(*ent.Client) ent.Interceptor
	interned       *lru.Cache[string, []byte]
}

// Open connects, and brings the database's format up to date.
func Open(ctx context.Context, at Location) (*DB, error) {
	d := &DB{Location: at, Bus: &live.Bus{}, turn: make(chan struct{}, 1), Session: id.New("ins"), rounds: map[string]*round{}}
	d.interned, _ = lru.New[string, []byte](internedValues) // it refuses only a size below one
	open := d.openSQLite
	if at.URL != "" {
		open = d.openPostgres
	}
	if err := open(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("opening the database: %w", err), d.Close())
	}
	d.Read = d.client()
	var err error
	d.queue, err = river.NewClient(d.queueDriver(nil), &river.Config{
		Hooks: queueHooks(), Logger: slog.Default(), FetchCooldown: FetchCooldown,
	})
	if err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return d, nil
}

// InterceptRuns puts an interceptor around each query of runs, also in transactions. It is called once, before the server starts.
func (d *DB) InterceptRuns(of func(*ent.Client) ent.Interceptor) {
	d.runInterceptor = of
	d.Read.Run.Intercept(of(d.Read))
}

// Path is the SQLite file, or empty on PostgreSQL.
func (d *DB) Path() string {
	if d.Location.URL != "" {
		return ""
	}
	return filepath.Join(d.Location.Dir, FileName)
}

func sqlitePool(path, options string, connections int) (*sql.DB, error) {
	pool, err := sql.Open("sqlite3", "file:"+(&url.URL{Path: path}).EscapedPath()+"?_busy_timeout=10000&"+options)
	if err != nil {
		return nil, err
	}
	pool.SetMaxOpenConns(connections)
	pool.SetMaxIdleConns(connections)
	return pool, nil
}

// openSQLite opens one writer, so that transactions queue in the process instead of failing as busy.
func (d *DB) openSQLite(ctx context.Context) (err error) {
	if !hasFTS5 {
		return errors.New("this binary lacks SQLite's full-text search; build it with make")
	}
	if err := os.MkdirAll(d.Location.Dir, 0o700); err != nil {
		return err
	}
	if err := migrateSQLite(ctx, d.Path()); err != nil {
		return err
	}
	const shared = "&_foreign_keys=on&_stmt_cache_size=128"
	d.writer, err = sqlitePool(d.Path(), "_journal_mode=WAL&_synchronous=FULL&_txlock=immediate&_cache_size=-16000"+shared, 1)
	if err != nil {
		return err
	}
	d.reader, err = sqlitePool(d.Path(), "_query_only=on"+shared, sqliteReaders)
	if err != nil {
		return err
	}
	d.Conn = Conn{Dialect: dialect.SQLite, sql: readers{d}}
	// A longer log lets a burst's commits overwrite a page several times before it is copied.
	// Without a limit on its size, the log would never shrink again.
	_, err = d.writer.ExecContext(ctx, "PRAGMA wal_autocheckpoint = 4000; PRAGMA journal_size_limit = 33554432")
	return err
}

func (d *DB) openPostgres(ctx context.Context) error {
	settings, err := pgx.ParseConfig(d.Location.URL)
	if err != nil {
		return err
	}
	settings.RuntimeParams["application_name"] = SessionPrefix + d.Session
	pool := stdlib.OpenDB(*settings, stdlib.OptionAfterConnect(func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, postgresSession)
		return err
	}))
	pool.SetMaxOpenConns(postgresConnections)
	pool.SetMaxIdleConns(postgresConnections)
	pool.SetConnMaxIdleTime(5 * time.Minute)
	d.writer, d.reader = pool, pool
	d.Conn = Conn{Dialect: dialect.Postgres, sql: readers{d}}
	if err := migratePostgres(ctx, pool); err != nil {
		return err
	}
	d.stopRelay, err = d.Bus.Relay(ctx, d.Location.URL, pool)
	return err
}

// Monopolise refuses a second server on one SQLite folder. The lock ends with the process, or with release.
func (d *DB) Monopolise() (release func(), err error) {
	if d.Postgres() {
		return func() {}, nil
	}
	lock := flock.New(d.Path() + ".serving")
	locked, err := lock.TryLock()
	if err != nil {
		return nil, err
	}
	if !locked {
		return nil, fmt.Errorf("another server is using %s; several need PostgreSQL", d.Location.Dir)
	}
	return func() { _ = lock.Unlock() }, nil
}

// Writer is the pool behind Tx, for the few statements that cannot run inside a transaction.
func (d *DB) Writer() *sql.DB { return d.writer }

// Reader is the pool behind Read, for a long read that needs a connection of its own.
func (d *DB) Reader() *sql.DB { return d.reader }

// Now reads the clock that all instances share.
func (d *DB) Now(ctx context.Context) (now time.Time, err error) {
	if !d.Postgres() {
		return time.Now(), nil
	}
	err = d.QueryRow(ctx, "SELECT clock_timestamp()").Scan(&now)
	return now, err
}

// Close ends the connections.
func (d *DB) Close() error {
	if d.stopRelay != nil {
		d.stopRelay()
	}
	var errs []error
	for _, pool := range []*sql.DB{d.reader, d.writer} {
		if pool != nil {
			errs = append(errs, pool.Close())
		}
	}
	return errors.Join(errs...)
}
