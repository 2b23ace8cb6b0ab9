package variable

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"belfry/ent"
	entvariable "belfry/ent/variable"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/schedule"
	"belfry/internal/tmpl"
)

// Mention is a variable that a field of an input reads.
type Mention struct {
	Field string
	// Path is the variable as a template writes it, such as vars.shop or secrets.CRM_KEY.
	Path string
}

// MentionsIn lists the variables that some templates of a field read.
func MentionsIn(field string, templates ...string) []Mention {
	var mentions []Mention
	for _, template := range templates {
		for _, path := range tmpl.Names(template) {
			mentions = append(mentions, Mention{Field: field, Path: path})
		}
	}
	return mentions
}

// MayName refuses an edit that names a variable or a secret which its author may not read. A run reads them with the rights of its
// schedule's owner, and would pass the value on. Those that the thing of ownerID named before may stay.
func MayName(ctx context.Context, c *ent.Client, ownerID string, mentions, before []Mention) error {
	if access.From(ctx) == nil {
		return nil
	}
	settled := map[string]bool{}
	for _, mention := range before {
		settled[mention.Path] = true
	}
	for _, mention := range mentions {
		if !mention.ofVariable() || settled[mention.Path] {
			continue
		}
		if err := mayRead(ctx, c, ownerID, mention); err != nil {
			return err
		}
		settled[mention.Path] = true
	}
	return nil
}

func (m Mention) ofVariable() bool {
	return strings.HasPrefix(m.Path, "vars.") || strings.HasPrefix(m.Path, "secrets.")
}

func mayRead(ctx context.Context, c *ent.Client, ownerID string, mention Mention) error {
	viewer := access.From(ctx)
	root, name, _ := strings.Cut(mention.Path, ".")
	// A secret may be named: it is never shown, and what such a token writes gets none until it is approved.
	if viewer.Limited() && root == "vars" {
		return apperr.Under(mention.Field, apperr.Forbidden("this API token is limited, and does not reach %s", mention.Path))
	}
	named := c.Variable.Query().Where(entvariable.Name(db.Clean(name)))
	readable, err := named.Clone().Exist(ctx)
	if err != nil || readable {
		return err
	}
	exists, err := named.Exist(access.System(ctx))
	if err != nil {
		return err
	}
	// An owner may name one that is yet to be made. Anyone else could lie in wait for it.
	if !exists && access.SpeaksFor(ctx, ownerID) {
		return nil
	}
	return apperr.Invalid(mention.Field, "{{%s}} does not exist, or is not shared with you", mention.Path)
}

// Guard is the extension that calls MayName for a schedule's templates.
func Guard(schedules *schedule.Service) schedule.Extension {
	return schedule.Extension{Prepare: func(ctx context.Context, tx *db.Tx, e schedule.Edit) error {
		mentions := mentionsOfSchedule(e.Input)
		if !slices.ContainsFunc(mentions, Mention.ofVariable) {
			return nil
		}
		var before []Mention
		if e.Old != nil {
			old, err := schedules.Definition(access.System(ctx), tx.Client, e.Old)
			if err != nil {
				return err
			}
			before = mentionsOfSchedule(schedule.AsUpdate(old))
		}
		return MayName(ctx, tx.Client, e.Schedule.OwnerID, mentions, before)
	}}
}

func mentionsOfSchedule(in *api.UpdateScheduleInput) []Mention {
	mentions := slices.Concat(
		MentionsIn("prompt", api.Or(in.Prompt, "")),
		MentionsIn("titleTemplate", api.Or(in.TitleTemplate, "")),
		MentionsIn("audience.query", api.Or(in.Audience, api.FlowSQLActionInput{}).Query),
	)
	for i, n := range in.Notifications {
		field := fmt.Sprintf("notifications.%d.", i)
		mentions = append(mentions, MentionsIn(field+"subject", api.Or(n.Subject, ""))...)
		mentions = append(mentions, MentionsIn(field+"message", api.Or(n.Message, ""))...)
		mentions = append(mentions, MentionsIn(field+"recipients", n.Recipients...)...)
	}
	target, _ := json.Marshal(in.Target) // it was decoded from JSON
	return append(mentions, mentionsInJSON("target", gjson.ParseBytes(target))...)
}

// mentionsInJSON takes every text of a document for a template. The keys of a request's body are templates too.
func mentionsInJSON(field string, node gjson.Result) []Mention {
	if node.Type != gjson.JSON {
		return MentionsIn(field, node.Str)
	}
	var mentions []Mention
	for key, member := range node.ForEach {
		mentions = append(mentions, MentionsIn(field, key.Str)...)
		mentions = append(mentions, mentionsInJSON(field+"."+key.String(), member)...)
	}
	return mentions
}
