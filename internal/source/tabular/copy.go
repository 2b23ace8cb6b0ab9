package tabular

import (
	"context"
	"database/sql"
	"fmt"

	"belfry/internal/apperr"
)

// Copy puts a table of the SQLite file at source into the one at path, in place of any table of that name.
func Copy(ctx context.Context, path, source, table string) error {
	return edit(ctx, path, func(db *sql.DB) error {
		if _, err := db.ExecContext(ctx, "ATTACH ? AS source", source); err != nil {
			return err
		}
		var definition string
		if err := db.QueryRowContext(ctx, "SELECT sql FROM source.sqlite_schema WHERE name = ?", table).Scan(&definition); err != nil {
			return err
		}
		const statements = "DROP TABLE IF EXISTS main.%[1]s; %[2]s; INSERT INTO main.%[1]s SELECT * FROM source.%[1]s"
		if _, err := db.ExecContext(ctx, fmt.Sprintf(statements, quote(table), definition)); err != nil {
			return err
		}
		var count int
		if err := db.QueryRowContext(ctx, "SELECT count(*) FROM main.sqlite_schema").Scan(&count); err != nil || count <= maxTables {
			return err
		}
		return apperr.Limit("", "the database would have %d tables; the limit is %d", count, maxTables)
	})
}
