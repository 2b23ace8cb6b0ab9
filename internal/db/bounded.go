package db

import (
	"context"
	"fmt"

	"belfry/internal/apperr"
)

// This file keeps deletions and pages of rows small.

// purgeBatch keeps each transaction of a clean-up short, since on SQLite a tick waits behind it.
const purgeBatch = 200

// Purge deletes, in batches, the rows of a table whose ids a query selects, and returns their number.
func (d *DB) Purge(ctx context.Context, table, ids string, args ...any) (total int, err error) {
	for {
		batch, err := d.Strings(ctx, fmt.Sprint(ids, " LIMIT ", purgeBatch), args...)
		if err != nil || len(batch) == 0 {
			return total, err
		}
		deleted, err := Get(ctx, d, func(tx *Tx) (int, error) {
			return tx.Exec(ctx, "DELETE FROM "+table+" WHERE "+tx.In("id", "$1"), tx.List(batch))
		})
		if err != nil {
			return total, err
		}
		total += deleted
	}
}

// maxPageText is the most bytes of long text that one page of rows brings into memory.
const maxPageText = 32 << 20

// FitsPage refuses rows whose text in one column is too much to read at once.
func (c Conn) FitsPage(ctx context.Context, table, column string, ids []string) error {
	var size int
	err := c.QueryRow(ctx, "SELECT COALESCE(SUM(octet_length("+column+")), 0) FROM "+table+" WHERE "+c.In("id", "$1"), c.List(ids)).Scan(&size)
	if err != nil {
		return err
	}
	return FitsPage(table, size)
}

// FitsPage refuses a page of rows with too many bytes of long text.
func FitsPage(table string, size int) error {
	if size > maxPageText {
		return apperr.Limit("", "these %s have over %d MiB of text; ask for fewer", table, maxPageText>>20)
	}
	return nil
}
