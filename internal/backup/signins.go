package backup

import (
	"context"
	"time"

	"github.com/tidwall/gjson"

	"belfry/internal/id"
	"belfry/internal/secret"
)

// holder is a kind of thing that has sign-ins.
type holder struct {
	// query lists the things, each with its settings.
	query string
	// place picks, from the settings, what says where the tokens come from and go to.
	place func(settings string) string
}

func holders(box *secret.Box) []holder {
	whole := func(settings string) string { return settings }
	mailAccount := func(sealed string) string {
		config, _ := box.Open([]byte(sealed)) // another key opens none of its tokens either
		return gjson.GetBytes(config, "[host,username,oauth.tokenUrl,oauth.clientId]").Raw
	}
	client := func(oauth string) string { return gjson.Get(oauth, "[tokenUrl,clientId]").Raw }
	return []holder{
		{"SELECT id, '', COALESCE(CAST(oauth AS text), '') FROM variables", client},
		{"SELECT id, '', address FROM mcp_servers", whole},
		{"SELECT id, '', config_sealed FROM channels", mailAccount},
	}
}

// unmoved says, by the id of each holder, whether its tokens have the same place in the backup and in the installation.
func (c carrier) unmoved(ctx context.Context, box *secret.Box) (map[string]bool, error) {
	ids := map[string]bool{}
	for _, kind := range holders(box) {
		before, err := readRights(c.backup.Query(ctx, kind.query))
		if err != nil {
			return nil, err
		}
		now, err := readRights(c.installation.QueryContext(ctx, kind.query))
		if err != nil {
			return nil, errUnreadable
		}
		for key, was := range before {
			is, kept := now[key]
			ids[key.thing] = kept && kind.place(is) == kind.place(was)
		}
	}
	return ids, nil
}

// keepSignIns copies the installation's OAuth tokens into the backup, since a provider may have replaced the
// backup's own. It skips those that box cannot open.
func (c carrier) keepSignIns(ctx context.Context, box *secret.Box) error {
	grants, err := readRights(c.installation.QueryContext(ctx, "SELECT holder_id, user_id, grant_sealed FROM sign_ins WHERE NOT lapsed"))
	if err != nil {
		return errUnreadable
	}
	unmoved, err := c.unmoved(ctx, box)
	if err != nil {
		return err
	}
	for key, sealed := range grants {
		if _, err := box.Open([]byte(sealed)); err != nil || !unmoved[key.thing] {
			continue
		}
		_, err := c.backup.Exec(ctx, `INSERT INTO sign_ins (id, created_at, holder_id, user_id, grant_sealed) VALUES ($1, $2, $3, $4, $5)
			ON CONFLICT (holder_id, user_id) DO UPDATE SET grant_sealed = excluded.grant_sealed, lapsed = false, renewing_until = NULL`,
			id.New("sgn"), time.Now(), key.thing, key.holder, []byte(sealed))
		if err != nil {
			return err
		}
	}
	return nil
}
