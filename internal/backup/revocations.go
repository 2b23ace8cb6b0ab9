package backup

import (
	"strings"

	"belfry/internal/access"
	"belfry/internal/access/ownable"
	"belfry/internal/config/setting"
)

// Restoring a backup must not give back access that was taken away after it was made. So the backup is compared
// with the installation that it replaces, and loses the rights that the installation no longer has.

// A revocation is one way to take access away. Its statements change the backup, and get a right's three columns
// as $1, $2 and $3. One that adds a row also gets an id and the time.
type revocation struct {
	// rights is a query with three columns: the thing, who holds a right to it, and a value such as the level of
	// access. Both databases are asked.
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
		// The link to any other report has a row only once it is revoked.
		rights: "SELECT run_id, '', '' FROM dashboard_links WHERE time_range = ''",
		added: `INSERT OR IGNORE INTO dashboard_links (id, created_at, run_id, token, time_range, expires_at, revoked_at)
			SELECT $4, $5, id, $4, '', $5, $5 FROM runs WHERE id = $1`,
	}, {
		// A changed mail address stays changed, since links to reset the password go to it.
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
		// Only removals count: a host that was added since may have been meant for a newer value of the variable.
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
