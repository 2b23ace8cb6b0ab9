// Package parameter checks a schedule's parameters against those that its templates read.
package parameter

import (
	"context"
	"regexp"
	"slices"

	"github.com/samber/lo"

	entschedule "belfry/ent/schedule"
	"belfry/internal/access"
	"belfry/internal/access/ownable"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/run"
	"belfry/internal/schedule"
	"belfry/internal/target"
	"belfry/internal/target/uses"
)

// mention is a parameter in the text of an editor's draft: in a template, or in a watch's condition inside JSON.
var mention = regexp.MustCompile(`(?:\{\{\s*|"condition":"[^"]*?\b)params\.([\pL\pN_]+)`)

// Read lists the parameters that a draft's text reads, and a stored target if the viewer may read that.
func Read(ctx context.Context, d *db.DB, kinds target.Kinds, targetID, text string) ([]string, error) {
	if _, err := access.User(ctx); err != nil {
		return nil, err
	}
	var names []string
	for _, found := range mention.FindAllStringSubmatch(text, -1) {
		names = append(names, found[1])
	}
	ofTarget, err := readBy(ctx, d, kinds, db.Clean(targetID))
	return lo.Union(names, ofTarget), err
}

// readBy lists the parameters of a flow or a dashboard.
func readBy(ctx context.Context, d *db.DB, kinds target.Kinds, targetID string) ([]string, error) {
	readable, err := ownable.Readable(ctx, d.Read, targetID)
	if err != nil || !readable {
		return nil, err
	}
	// Each of the two kinds finds nothing behind the other's id.
	ref := target.Ref{ID: targetID}
	list := slices.Concat(kinds[entschedule.TargetKindFLOW].Uses(ref), kinds[entschedule.TargetKindDASHBOARD].Uses(ref))
	all, err := uses.NewSurvey(d.Conn, d.Read, nil).Expand(ctx, list)
	return all.Parameters(), err
}

// Check is a schedule.Extension's Prepare, after the audience's.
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
	all, err := e.Uses(ctx, tx)
	if err != nil {
		return err
	}
	missing := schedule.MissingParameters(row, all)
	if len(missing) == 0 {
		return nil
	}
	first := missing[0]
	if first.Row > 0 {
		return apperr.Invalid("audienceRows", "row %d has no value for %s; a column's name must match in letter case too", first.Row, first.Name)
	}
	return apperr.Invalid("parameters", "needs a value for %s, which is read as {{params.%s}}", first.Name, first.Name)
}
