package db

import (
	"database/sql/driver"
	"errors"
	"io"
	"net"
	"slices"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/mattn/go-sqlite3"

	"belfry/ent"
)

// Unavailable reports whether a statement failed through no fault of its own: the connection
// broke, the server stopped, or the disk is full. Such a statement is worth repeating.
func Unavailable(err error) bool {
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		// Connection, transaction state, resources, operator intervention, system.
		return len(e.Code) == 5 && slices.Contains([]string{"08", "25", "53", "57", "58"}, e.Code[:2])
	}
	if e, ok := errors.AsType[sqlite3.Error](err); ok {
		return slices.Contains([]sqlite3.ErrNo{sqlite3.ErrBusy, sqlite3.ErrLocked, sqlite3.ErrFull, sqlite3.ErrIoErr, sqlite3.ErrCantOpen}, e.Code)
	}
	_, connecting := errors.AsType[*pgconn.ConnectError](err)
	_, network := errors.AsType[*net.OpError](err)
	return connecting || network || errors.Is(err, driver.ErrBadConn) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, pgconn.ErrConnClosed)
}

// OrNil turns a row that was not found into nil.
func OrNil[T any](row *T, err error) (*T, error) { return row, ent.MaskNotFound(err) }
