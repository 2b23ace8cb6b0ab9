package backup

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"path/filepath"
	"reflect"
	"slices"
	"time"

	"github.com/samber/lo"

	"belfry/internal/db"
	"belfry/internal/id"
	"belfry/internal/secret"
)

// inBoth returns the members of one JSON list that another has too.
func inBoth(was, is string) string {
	var before, now []string
	_ = json.Unmarshal([]byte(was), &before) // an empty text is an empty list
	_ = json.Unmarshal([]byte(is), &now)
	if lo.Every(now, before) {
		return was
	}
	common, _ := json.Marshal(lo.Filter(before, func(member string, _ int) bool { return slices.Contains(now, member) }))
	return string(common)
}

// right is the key of a row of revocation.rights.
type right struct{ thing, holder string }

// Carried is what a restore has taken over from the installation that it replaces.
type Carried struct {
	// Known is false when there was none, it could not be read, or the backup does not come from it. Then nothing was carried over.
	Known bool
	// Revocations counts the rights that the backup has lost.
	Revocations int
	// PrivateSources are the ids of the sources that were marked private after the backup was made.
	// They are now marked in the backup too, but its runs that read them are not yet.
	PrivateSources []string
}

// carryOver takes from a backup the access that the installation at a location has taken away since.
func carryOver(ctx context.Context, at db.Location, backup *db.DB, box *secret.Box) (Carried, error) {
	installation, err := openAsItIs(at)
	if err != nil {
		return Carried{}, err
	}
	defer func() { _ = installation.Close() }()
	carried, err := db.Get(ctx, backup, func(tx *db.Tx) (Carried, error) {
		return carrier{installation, tx}.carry(ctx, box)
	})
	if errors.Is(err, errUnreadable) {
		return Carried{}, ctx.Err()
	}
	return carried, err
}

// openAsItIs neither migrates nor writes, since the database may be damaged, or of a later version.
func openAsItIs(at db.Location) (*sql.DB, error) {
	if at.URL != "" {
		return sql.Open("pgx", at.URL)
	}
	return openFile(filepath.Join(at.Dir, db.FileName), "mode=ro")
}

var errUnreadable = errors.New("the installation cannot be read")

type carrier struct {
	installation *sql.DB
	backup       *db.Tx
}

func (c carrier) carry(ctx context.Context, box *secret.Box) (Carried, error) {
	descends, err := c.descends(ctx)
	if err != nil || !descends {
		return Carried{}, err
	}
	carried := Carried{Known: true}
	for _, r := range revocations() {
		revoked, err := c.revoke(ctx, r)
		if err != nil {
			return Carried{}, err
		}
		carried.Revocations += revoked
	}
	if box != nil {
		if err := c.keepSignIns(ctx, box); err != nil {
			return Carried{}, err
		}
	}
	carried.PrivateSources, err = c.markPrivate(ctx)
	return carried, err
}

// descends reports whether the installation is a later state of the backup. If it is unrelated or older,
// a right that it lacks was not revoked.
func (c carrier) descends(ctx context.Context) (bool, error) {
	var firstUser, lastEntry string
	const query = "SELECT COALESCE((SELECT min(id) FROM users), ''), COALESCE((SELECT max(id) FROM audit_entries), '')"
	err := c.backup.QueryRow(ctx, query).Scan(&firstUser, &lastEntry)
	if err != nil {
		return false, err
	}
	var hasEntry, hasEarlierEntry, hasUser bool
	err = c.installation.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM audit_entries WHERE id = $1), EXISTS (SELECT 1 FROM audit_entries WHERE id < $1),
		EXISTS (SELECT 1 FROM users WHERE id = $2)`, lastEntry, firstUser).Scan(&hasEntry, &hasEarlierEntry, &hasUser)
	if err != nil {
		return false, errUnreadable
	}
	// The audit log's retention may have removed that entry, with all before it.
	return hasEntry || hasUser && !hasEarlierEntry, nil
}

func (c carrier) revoke(ctx context.Context, r revocation) (revoked int, err error) {
	before, err := readRights(c.backup.Query(ctx, r.rights))
	if err != nil {
		return 0, err
	}
	now, err := readRights(c.installation.QueryContext(ctx, r.rights))
	if err != nil {
		return 0, errUnreadable
	}
	var things map[right]string
	if r.things != "" {
		things, err = c.installed(ctx, r.things)
		if err != nil {
			return 0, err
		}
	}
	for key, was := range before {
		is, kept := now[key]
		if kept && r.listed {
			is = inBoth(was, is)
		}
		_, thingRemains := things[right{thing: key.thing}]
		var statement string
		switch {
		case kept && !sameValue(is, was):
			statement = r.changed
		case !kept && (r.things == "" || thingRemains):
			statement = r.gone
		}
		if statement == "" {
			continue
		}
		changed, err := c.backup.Exec(ctx, statement, key.thing, key.holder, is)
		if err != nil {
			return 0, err
		}
		revoked += changed
	}
	for key, is := range now {
		if _, known := before[key]; known || r.added == "" {
			continue
		}
		added, err := c.backup.Exec(ctx, r.added, key.thing, key.holder, is, id.New("rst"), time.Now())
		if err != nil {
			return 0, err
		}
		revoked += added
	}
	return revoked, nil
}

// sameValue disregards how JSON is written, since PostgreSQL adds blanks and orders the keys.
func sameValue(a, b string) bool {
	var first, second any
	bothJSON := json.Unmarshal([]byte(a), &first) == nil && json.Unmarshal([]byte(b), &second) == nil
	return a == b || bothJSON && reflect.DeepEqual(first, second)
}

// installed asks the installation for a list of ids.
func (c carrier) installed(ctx context.Context, query string) (map[right]string, error) {
	ids, err := readRights(c.installation.QueryContext(ctx, "SELECT id, '', '' FROM ("+query+") listed"))
	if err != nil {
		return nil, errUnreadable
	}
	return ids, nil
}

func (c carrier) markPrivate(ctx context.Context) (marked []string, err error) {
	for _, table := range []string{"databases", "knowledge_bases", "mcp_servers"} {
		private, err := c.installed(ctx, `SELECT id FROM "`+table+`" WHERE private`)
		if err != nil {
			return nil, err
		}
		for source := range private {
			ids, err := c.backup.Strings(ctx, `UPDATE "`+table+`" SET private = true WHERE id = $1 AND NOT private RETURNING id`, source.thing)
			if err != nil {
				return nil, err
			}
			marked = append(marked, ids...)
		}
	}
	return marked, nil
}

// readRights takes the outcome of a query with three columns.
func readRights(rows *sql.Rows, err error) (map[right]string, error) {
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }()
	rights := map[right]string{}
	for rows.Next() {
		var key right
		var value string
		if err := rows.Scan(&key.thing, &key.holder, &value); err != nil {
			return nil, err
		}
		rights[key] = value
	}
	return rights, rows.Err()
}
