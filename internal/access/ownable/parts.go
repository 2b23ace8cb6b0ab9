package ownable

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"belfry/internal/db"
	"belfry/internal/id"
)

// composites are the kinds that name other things, with the text in which they do.
var composites = map[string]struct{ table, text string }{
	"agt": {"agents", "model_id || ' ' || COALESCE(CAST(database_ids AS text), '') || COALESCE(CAST(knowledge_base_ids AS text), '') || COALESCE(CAST(mcp_server_ids AS text), '')"},
	"flw": {"flows", "COALESCE(CAST(steps AS text), '')"},
	"dsh": {"dashboards", "COALESCE(summary_model_id, '') || COALESCE(CAST(panels AS text), '')"},
}

var mention = regexp.MustCompile(`\b(mdl|agt|scr|dbs|knb|mcp)_[0-9a-z]{26}\b`)

// Parts returns a thing's id and those of the models, agents, scripts and sources that it uses, at any depth.
func Parts(ctx context.Context, c db.Conn, resourceID string) ([]string, error) {
	parts := []string{resourceID}
	for i := 0; i < len(parts); i++ {
		kind, ok := composites[id.Prefix(parts[i])]
		if !ok {
			continue
		}
		texts, err := c.Strings(ctx, "SELECT "+kind.text+" FROM "+kind.table+" WHERE id = $1", parts[i])
		if err != nil {
			return nil, err
		}
		parts = appendNew(parts, mention.FindAllString(strings.Join(texts, ""), -1))
	}
	return parts, nil
}

// Users returns a thing's id and those of the agents, flows and dashboards that use it, at any depth.
func Users(ctx context.Context, c db.Conn, resourceID string) ([]string, error) {
	users := []string{resourceID}
	for i := 0; i < len(users); i++ {
		if !mention.MatchString(users[i]) {
			continue
		}
		for _, kind := range composites {
			ids, err := c.Strings(ctx, "SELECT id FROM "+kind.table+" WHERE "+kind.text+" LIKE $1", "%"+users[i]+"%")
			if err != nil {
				return nil, err
			}
			users = appendNew(users, ids)
		}
	}
	return users, nil
}

func appendNew(ids, more []string) []string {
	for _, id := range more {
		if !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids
}

// IsPart reports whether a change of the thing can reach only the schedules of its Users.
func IsPart(resourceID string) bool {
	_, composite := composites[id.Prefix(resourceID)]
	return composite || mention.MatchString(resourceID)
}
