package backup

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"

	"belfry/internal/access"
	"belfry/internal/access/ownable"
	"belfry/internal/config/setting"
	"belfry/internal/db"
	"belfry/internal/id"
	"belfry/internal/secret"
)

// A backup knows nothing of the access that was taken away after it was made. The installation that it replaces does.

// A revocation is one way to take access away. Its statements change the backup, and get a right's three columns as $1, $2 and $3.
// One that adds a row also gets an id and the time.
type revocation struct {
	// rights lists what gives access: to what, for whom, and which. It is asked of both databases.
	rights string
	// things, when set, lists what such a right can be to. One that went together with its thing was not revoked:
	// getting the thing back may be the very reason for the restore.
	things string
	// gone is for a row that the installation no longer has, changed for one whose third column differs,
	// and added for one that only the installation has. Each may be empty.
	gone, changed, added string
	// listed says that the third column is a JSON list, of which only the removals count.
	listed bool
}

func revocations() []revocation {
	var shareable []string
	for _, kind := range ownable.Kinds {
		shareable = append(shareable, `SELECT id FROM "`+kind.Table+`"`)
	}
	all := []revocation{{
		rights:  "SELECT id, '', password_hash FROM users WHERE NOT disabled",
		gone:    "UPDATE users SET disabled = true WHERE id = $1",
		changed: "UPDATE users SET password_hash = $3 WHERE id = $1",
	}, {
		rights: "SELECT id, '', '' FROM users WHERE admin",
		things: "SELECT id FROM users",
		gone:   "UPDATE users SET admin = false WHERE id = $1",
	}, {
		rights: "SELECT org_unit_id, id, '' FROM users WHERE org_unit_id IS NOT NULL",
		things: "SELECT id FROM org_units",
		gone:   "UPDATE users SET org_unit_id = NULL WHERE id = $2",
	}, {
		rights: "SELECT group_id, user_id, '' FROM group_users",
		things: `SELECT id FROM "groups"`,
		gone:   "DELETE FROM group_users WHERE group_id = $1 AND user_id = $2",
	}, {
		rights:  "SELECT id, '', CASE WHEN suspended THEN 'suspended' ELSE '' END FROM tokens WHERE kind = 'API'",
		gone:    "DELETE FROM tokens WHERE id = $1",
		changed: "UPDATE tokens SET suspended = true WHERE id = $1 AND $3 = 'suspended'",
	}, {
		rights:  "SELECT resource_id, principal_id, access FROM grants",
		things:  strings.Join(shareable, " UNION ALL "),
		gone:    "DELETE FROM grants WHERE resource_id = $1 AND principal_id = $2",
		changed: "UPDATE grants SET access = $3 WHERE resource_id = $1 AND principal_id = $2 AND $3 = 'READ'",
	}, {
		rights: "SELECT schedule_id, id, '' FROM inbound_hooks",
		things: "SELECT id FROM schedules",
		gone:   "DELETE FROM inbound_hooks WHERE id = $2",
	}, {
		rights:  "SELECT id, '', token_hash FROM devices WHERE token_hash IS NOT NULL",
		gone:    "UPDATE devices SET token_hash = NULL WHERE id = $1",
		changed: "UPDATE devices SET token_hash = $3 WHERE id = $1",
	}, {
		rights: "SELECT id, '', '' FROM dashboard_links WHERE revoked_at IS NULL",
		things: "SELECT id FROM dashboard_links",
		gone:   "UPDATE dashboard_links SET revoked_at = created_at WHERE id = $1",
	}, {
		// Password links go to it.
		rights:  "SELECT id, '', email FROM users",
		changed: "UPDATE OR IGNORE users SET email = $3, search_text = replace(search_text, email, $3) WHERE id = $1",
	}, {
		rights: "SELECT id, '', '' FROM models WHERE everyone",
		things: "SELECT id FROM models",
		gone:   "UPDATE models SET everyone = false WHERE id = $1",
	}, {
		rights:  "SELECT key, '', CAST(value AS text) FROM settings WHERE key IN ('" + access.DefaultsKey + "', '" + setting.RecipientDomains + "')",
		changed: "UPDATE settings SET value = $3 WHERE key = $1",
		added:   "INSERT INTO settings (id, created_at, key, value) SELECT $4, $5, $1, $3",
	}, {
		rights: "SELECT schedule_id, address, '' FROM unsubscriptions",
		added:  "INSERT INTO unsubscriptions (id, created_at, schedule_id, address) SELECT $4, $5, id, $2 FROM schedules WHERE id = $1",
	}}
	for _, table := range []string{"users", `"groups"`} {
		all = append(all, columnOf(table, "permissions"))
	}
	for _, column := range []string{"hosts", "script_ids"} {
		// A host that was added since may be that of another value.
		receivers := columnOf("variables", column)
		receivers.listed = true
		all = append(all, receivers)
	}
	return all
}

func columnOf(table, column string) revocation {
	return revocation{
		rights:  "SELECT id, '', COALESCE(CAST(" + column + " AS text), '') FROM " + table,
		changed: "UPDATE " + table + " SET " + column + " = NULLIF($3, '') WHERE id = $1",
	}
}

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
type right struct{ to, of string }

// Carried is what a restore has taken over from the installation that it replaces.
type Carried struct {
	// Known is false when there was none, it could not be read, or the backup does not come from it. Then nothing was carried over.
	Known bool
	// Revocations counts the rights that the backup has lost.
	Revocations int
	// PrivateSources are the ids of the sources that were marked private after the backup. They are marked in it too; their runs are not.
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

// descends reports whether the installation went on from the backup's state. In another one, or an older one, a missing right means nothing.
func (c carrier) descends(ctx context.Context) (bool, error) {
	var firstUser, lastEntry string
	err := c.backup.QueryRow(ctx, "SELECT COALESCE((SELECT min(id) FROM users), ''), COALESCE((SELECT max(id) FROM audit_entries), '')").Scan(&firstUser, &lastEntry)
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
		_, thingRemains := things[right{to: key.to}]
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
		changed, err := c.backup.Exec(ctx, statement, key.to, key.of, is)
		if err != nil {
			return 0, err
		}
		revoked += changed
	}
	for key, is := range now {
		if _, known := before[key]; known || r.added == "" {
			continue
		}
		added, err := c.backup.Exec(ctx, r.added, key.to, key.of, is, id.New("rst"), time.Now())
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
			ids, err := c.backup.Strings(ctx, `UPDATE "`+table+`" SET private = true WHERE id = $1 AND NOT private RETURNING id`, source.to)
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
		if err := rows.Scan(&key.to, &key.of, &value); err != nil {
			return nil, err
		}
		rights[key] = value
	}
	return rights, rows.Err()
}
