package manifest

import (
	"context"
	"slices"

	"github.com/samber/lo"

	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/client"
)

// hasOwner is false for those of an installation's settings that do not go to a file's owner.
func (k *kind) hasOwner() bool {
	return !k.ofInstallation || k.name == "variable" || k.name == "database"
}

// takeAlong handles files that the viewer has applied before, and that now name another owner. What they made is
// counted as that owner's: what they still define is handed over after it is edited, and the rest is pruned.
func (a *applier) takeAlong(ctx context.Context, defined *definition, mine []namesake) error {
	if len(mine) == 0 {
		return nil
	}
	like, err := a.likenessOf(ctx, defined, mine)
	if err != nil {
		return err
	}
	if !like.certain() {
		return a.refuseNamesake(ctx, mine[0], a.owner.email,
			`%[1]s has one of this name, and it is not clear that these files made it; `+
				`if they did, apply them without "owner" first or transfer it to %[2]s, and otherwise give it another name`)
	}
	defines := lo.Keyify(lo.Map(mine, func(n namesake, _ int) string { return n.id }))
	for _, t := range like.state.things {
		if !like.batch[t.id] || a.before.byLabel[t.key()] != nil {
			continue
		}
		if lo.HasKey(defines, t.id) {
			a.takenAlong = append(a.takenAlong, t)
		} else if !a.req.Prune {
			// No later apply would find it, as it would stay the viewer's.
			refusal := apperr.Conflict("the %s %q was applied with these files and would stay behind; include it, or delete it with --prune", t.kind.name, t.label)
			return apperr.Under("owner", refusal)
		}
		a.before.add(t)
	}
	// Pruning relies on the order of the kinds.
	slices.SortStableFunc(a.before.things, func(x, y *thing) int {
		return slices.Index(a.Format.kinds, x.kind) - slices.Index(a.Format.kinds, y.kind)
	})
	return a.takeSettingsAlong(ctx, defined.entries)
}

// takeSettingsAlong adds the viewer's variables and databases that the files define.
func (a *applier) takeSettingsAlong(ctx context.Context, entries []*entry) error {
	for _, e := range entries {
		t := a.stored(e)
		if t == nil || !e.kind.ofInstallation || !e.kind.hasOwner() {
			continue
		}
		mine, err := a.DB.Strings(ctx, "SELECT id FROM "+e.kind.plural()+" WHERE id = $1 AND owner_id = $2", t.id, access.From(ctx).ID)
		if err != nil {
			return err
		}
		if len(mine) > 0 {
			a.takenAlong = append(a.takenAlong, t)
		}
	}
	return nil
}

// handOver gives the files' owner what the viewer has just created, and what was the viewer's so far.
// It returns the names of the schedules whose webhooks end by that.
func (a *applier) handOver(ctx context.Context, entries []*entry) ([]string, error) {
	viewerID := access.From(ctx).ID
	ids := lo.Map(a.takenAlong, func(t *thing, _ int) string { return t.id })
	ids = append(ids, a.madeDatabases...)
	for _, e := range entries {
		if a.stored(e) == nil && e.kind.hasOwner() {
			ids = append(ids, a.written[e])
		}
	}
	if a.owner.id == viewerID || len(ids) == 0 {
		return nil, nil
	}
	done, err := client.Get[api.Transfer](ctx, a.API,
		`mutation($from: ID!, $to: ID!, $ids: [ID!]) { transferOwnership(fromUserId: $from, toUserId: $to, resourceIds: $ids) { endedWebhooks } }`,
		client.Vars{"from": viewerID, "to": a.owner.id, "ids": ids})
	if refusal := apperr.As(err); refusal != nil {
		return nil, &apperr.Error{Code: refusal.Code, Field: "owner", Message: refusal.Message}
	}
	return done.EndedWebhooks, err
}

// reportHandOver notes, in the change of each entry, whether its thing went to the owner.
func (a *applier) reportHandOver(entries []*entry, changes []*api.ManifestChange, endedWebhooks []string) {
	for i, e := range entries {
		t := a.stored(e)
		change := changes[i]
		if !slices.Contains(a.takenAlong, t) {
			continue
		}
		change.Action = api.ManifestActionUpdate
		change.Diff += "# It goes to " + a.owner.email + ".\n"

		name := dig[string](t.row, "name")
		if change.Name != t.label {
			name = change.Name // It was renamed.
		}
		if t.kind.name == "schedule" && slices.Contains(endedWebhooks, name) {
			change.Warnings = append(change.Warnings, "Its webhook ends with the transfer; "+a.owner.email+" can make a new one.")
		}
	}
}
