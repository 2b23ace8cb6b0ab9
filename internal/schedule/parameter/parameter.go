// Package parameter checks a schedule's parameters against those that its templates read.
package parameter

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/samber/lo"
	"github.com/tidwall/gjson"

	"belfry/internal/access"
	"belfry/internal/access/ownable"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/id"
	"belfry/internal/run"
	"belfry/internal/schedule"
)

// mention is a parameter in a template, or in an expression inside JSON.
var mention = regexp.MustCompile(`(?:\{\{\s*|"(?:expression|items|condition)":"[^"]*?\b)params\.([\pL\pN_]+)`)

// templatesOf has, by id prefix, the query for the templates that a target stores apart from the schedule.
var templatesOf = map[string]string{
	"flw": "SELECT CAST(steps AS text) || result FROM flows WHERE id = $1",
	"dsh": "SELECT CAST(panels AS text) FROM dashboards WHERE id = $1",
}

func read(ctx context.Context, c db.Conn, targetID, text string) (names []string, err error) {
	if query := templatesOf[id.Prefix(targetID)]; query != "" {
		var stored []string
		stored, err = c.Strings(ctx, query, targetID)
		text += strings.Join(stored, "")
	}
	for _, found := range mention.FindAllStringSubmatch(text, -1) {
		names = append(names, found[1])
	}
	return lo.Uniq(names), err
}

// Read lists the parameters that a text reads, and a target if the viewer may read that.
func Read(ctx context.Context, d *db.DB, targetID, text string) ([]string, error) {
	if _, err := access.User(ctx); err != nil {
		return nil, err
	}
	thing, err := ownable.Find(ctx, d.Conn, targetID)
	readable := false
	if thing != nil {
		readable, err = thing.Readable(ctx, d.Read)
	}
	if err != nil {
		return nil, err
	}
	return read(ctx, d.Conn, lo.Ternary(readable, targetID, ""), text)
}

// Check is a schedule.Extension's Prepare, after the audience's. What a query's columns are shows only when it runs.
func Check(ctx context.Context, tx *db.Tx, e schedule.Edit) (err error) {
	row, in := e.Schedule, e.Input
	row.Parameters, err = run.CheckParameters("parameters", row.Parameters)
	if err != nil || row.AudienceQuery != "" {
		return err
	}
	sameValues := in.Parameters == nil && in.AudienceRows == nil && in.Audience == nil
	sameTemplates := in.Target == nil && in.Prompt == nil && in.TitleTemplate == nil && in.Notifications == nil
	if sameValues && sameTemplates {
		return nil
	}
	texts := []string{row.Prompt, row.TitleTemplate, string(row.TargetConfig)}
	for _, n := range in.Notifications {
		texts = append(append(texts, n.Recipients...), api.Or(n.Subject, ""), api.Or(n.Message, ""))
	}
	if in.Notifications == nil && e.Old != nil {
		stored, err := tx.Strings(ctx, "SELECT subject || message || COALESCE(CAST(recipients AS text), '') FROM notifications WHERE schedule_id = $1", row.ID)
		texts = append(texts, stored...)
		if err != nil {
			return err
		}
	}
	names, err := read(ctx, tx.Conn, row.TargetID, strings.Join(texts, " "))
	rows := gjson.ParseBytes(row.AudienceRows).Array()
	for _, name := range names {
		lacking := slices.IndexFunc(rows, func(r gjson.Result) bool { return !r.Get(name).Exists() })
		switch {
		case gjson.GetBytes(row.Parameters, name).Exists():
		case len(rows) == 0:
			return apperr.Invalid("parameters", "needs a value for %s, which is read as {{params.%s}}", name, name)
		case lacking >= 0:
			return apperr.Invalid("audienceRows", "row %d has no value for %s", lacking+1, name)
		}
	}
	return err
}
