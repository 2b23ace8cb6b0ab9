package variable

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"belfry/ent"
	entschedule "belfry/ent/schedule"
	entvariable "belfry/ent/variable"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/schedule"
	"belfry/internal/target"
	"belfry/internal/tmpl"
)

// Mention is a variable that a field of an input reads.
type Mention struct {
	Field string
	// Path is the variable as a template writes it, such as vars.shop or secrets.CRM_KEY.
	Path string
	// ofTarget says that it stands in the flow or the dashboard that an edit chooses.
	ofTarget bool
}

// Mentioner is a kind of target whose templates are stored apart from the schedule.
type Mentioner interface {
	// Mentions lists the variables that a target reads. No privacy rule applies to ctx.
	Mentions(ctx context.Context, c *ent.Client, targetID string) ([]Mention, error)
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
	settled := map[Mention]bool{}
	for _, mention := range before {
		settled[mention.anywhere()] = true
	}
	for _, mention := range mentions {
		if !mention.ofVariable() || settled[mention.anywhere()] {
			continue
		}
		if err := mayRead(ctx, c, ownerID, mention); err != nil {
			return err
		}
		settled[mention.anywhere()] = true
	}
	return nil
}

// MayNameInTarget is MayName for a flow or a dashboard. Once other people's schedules run it, those runs read variables with
// their rights, so its owner too may name only variables that exist.
func MayNameInTarget(ctx context.Context, c *ent.Client, targetID, ownerID string, mentions, before []Mention) error {
	if targetID != "" {
		runForOthers, err := c.Schedule.Query().Where(entschedule.TargetID(targetID), entschedule.OwnerIDNEQ(ownerID)).Exist(access.System(ctx))
		if err != nil {
			return err
		}
		if runForOthers {
			ownerID = ""
		}
	}
	return MayName(ctx, c, ownerID, mentions, before)
}

// anywhere is the mention without its field, so that an edit may move a variable to another field.
// It may not move one from the target to the schedule, since a flow can use a value without ever showing it.
func (m Mention) anywhere() Mention { return Mention{Path: m.Path, ofTarget: m.ofTarget} }

func (m Mention) ofVariable() bool {
	return strings.HasPrefix(m.Path, "vars.") || strings.HasPrefix(m.Path, "secrets.")
}

func mayRead(ctx context.Context, c *ent.Client, ownerID string, mention Mention) error {
	viewer := access.From(ctx)
	root, name, _ := strings.Cut(mention.Path, ".")
	// A secret may be named: it is never shown, and what such a token writes gets none until it is approved.
	if viewer.Limited() && root == "vars" && !mention.ofTarget {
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
	// An owner may name a variable that does not exist yet. Anyone else may not, or they would get its value once it is made.
	if !exists && access.SpeaksFor(ctx, ownerID) {
		return nil
	}
	return apperr.Invalid(mention.Field, "{{%s}} does not exist, or is not shared with you", mention.Path)
}

// Guard is the extension that calls MayName for a schedule's templates, and for those of a target that someone else chooses for it.
func Guard(schedules *schedule.Service, kinds target.Kinds) schedule.Extension {
	return schedule.Extension{Prepare: func(ctx context.Context, tx *db.Tx, e schedule.Edit) error {
		mentions := mentionsOfSchedule(e.Input)
		if e.Input.Target != nil && !access.SpeaksFor(ctx, e.Schedule.OwnerID) {
			chosen, err := mentionsOfTarget(ctx, tx, kinds, e.Schedule)
			if err != nil {
				return err
			}
			mentions = append(mentions, chosen...)
		}
		if !slices.ContainsFunc(mentions, Mention.ofVariable) {
			return nil
		}
		var before []Mention
		if e.Old != nil {
			old, err := schedules.Definition(access.System(ctx), tx.Client, e.Old)
			if err != nil {
				return err
			}
			before, err = mentionsOfTarget(ctx, tx, kinds, e.Old)
			if err != nil {
				return err
			}
			before = append(before, mentionsOfSchedule(schedule.AsUpdate(old))...)
		}
		return MayName(ctx, tx.Client, e.Schedule.OwnerID, mentions, before)
	}}
}

func mentionsOfTarget(ctx context.Context, tx *db.Tx, kinds target.Kinds, row *ent.Schedule) ([]Mention, error) {
	kind, hasTemplates := target.As[Mentioner](kinds[row.TargetKind])
	if !hasTemplates {
		return nil, nil
	}
	mentions, err := kind.Mentions(access.System(ctx), tx.Client, row.TargetID)
	for i := range mentions {
		mentions[i].Field = "target"
		mentions[i].ofTarget = true
	}
	return mentions, err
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
	config, _ := json.Marshal(in.Target) // it was decoded from JSON
	return append(mentions, mentionsInJSON("target", gjson.ParseBytes(config))...)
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
