package private

import (
	"context"
	"slices"
	"strings"

	"belfry/ent"
	entschedule "belfry/ent/schedule"
	entvariable "belfry/ent/variable"
	"belfry/internal/access"
	"belfry/internal/access/ownable"
	"belfry/internal/db"
	"belfry/internal/i18n"
	"belfry/internal/id"
	"belfry/internal/schedule"
	"belfry/internal/target"
	"belfry/internal/target/uses"
)

// review finds the edits that wait for approval. It caches what it reads, so it serves one moment, and any number of schedules.
type review struct {
	db    *db.DB
	kinds target.Kinds
	// edited has nil for a thing that is gone or has no recorded edit.
	edited      map[string]*ownable.Resource
	guarded     map[string]bool
	variableIDs map[string][]string
	edits       map[approver][]pendingEdit
}

// approver is a user who may have to approve the edits of a thing.
type approver struct{ userID, thingID string }

func newReview(d *db.DB, kinds target.Kinds) *review {
	return &review{
		kinds:       kinds,
		db:          d,
		edited:      map[string]*ownable.Resource{},
		guarded:     map[string]bool{},
		variableIDs: map[string][]string{},
		edits:       map[approver][]pendingEdit{},
	}
}

// waitingFor returns the edits of a schedule, and of all that it runs, that its owner has yet to approve, oldest first.
func waitingFor(ctx context.Context, d *db.DB, kinds target.Kinds, s *ent.Schedule) ([]pendingEdit, error) {
	all, err := schedule.Uses(ctx, d.Conn, d.Read, kinds, s)
	if err != nil {
		return nil, err
	}
	r := newReview(d, kinds)
	parts, err := r.partsIn(ctx, all)
	if err != nil {
		return nil, err
	}
	return r.waitingIn(ctx, s, append(parts, s.ID))
}

// partsIn returns the ids of the things in a list whose content a run executes or reads. A leader is not one: it only starts the run.
func (r *review) partsIn(ctx context.Context, all uses.List) ([]string, error) {
	parts := slices.DeleteFunc(all.IDs(), func(thingID string) bool { return id.Prefix(thingID) == "sch" })
	for _, variable := range all.Variables() {
		if variable.Secret {
			continue
		}
		ids, err := uses.Cached(r.variableIDs, variable.Name, func() ([]string, error) {
			return r.db.Strings(ctx, "SELECT id FROM variables WHERE name = $1 AND NOT secret", db.Clean(variable.Name))
		})
		if err != nil {
			return nil, err
		}
		parts = append(parts, ids...)
	}
	return parts, nil
}

// waitingIn returns the edits of some things that a schedule's owner has yet to approve, oldest first.
func (r *review) waitingIn(ctx context.Context, s *ent.Schedule, thingIDs []string) ([]pendingEdit, error) {
	var waiting []pendingEdit
	for _, thingID := range thingIDs {
		thing, err := r.editedThing(ctx, thingID)
		if err != nil {
			return nil, err
		}
		if thing == nil {
			continue
		}
		edits, err := r.unapprovedBy(ctx, s.OwnerID, thing, pinned(s))
		if err != nil {
			return nil, err
		}
		for _, e := range edits {
			// Whoever schedules another's thing chooses it as it stands, so only its later edits count.
			if thing.OwnerID == s.OwnerID || e.CreatedAt.After(s.CreatedAt) {
				waiting = append(waiting, e)
			}
		}
	}
	slices.SortFunc(waiting, func(a, b pendingEdit) int { return strings.Compare(a.ID, b.ID) })
	return waiting, nil
}

func (r *review) editedThing(ctx context.Context, thingID string) (*ownable.Resource, error) {
	return uses.Cached(r.edited, thingID, func() (*ownable.Resource, error) {
		edits, err := r.db.Strings(ctx, "SELECT id FROM edits WHERE resource_id = $1 LIMIT 1", thingID)
		if err != nil || len(edits) == 0 {
			return nil, err
		}
		return ownable.Find(ctx, r.db.Conn, thingID)
	})
}

// unapprovedBy is unapproved, from the cache.
func (r *review) unapprovedBy(ctx context.Context, userID string, thing *ownable.Resource, version int) ([]pendingEdit, error) {
	edits, err := uses.Cached(r.edits, approver{userID: userID, thingID: thing.ID}, func() ([]pendingEdit, error) {
		return unapproved(ctx, r.db, userID, thing, 0)
	})
	later := func(e pendingEdit) bool { return version > 0 && e.Version > version }
	return slices.DeleteFunc(slices.Clone(edits), later), err
}

// guardedWhen has, by id prefix, the query that finds a thing if it is a private source or holds secrets.
var guardedWhen = map[string]string{
	"dbs": "SELECT id FROM databases WHERE id = $1 AND private",
	"knb": "SELECT id FROM knowledge_bases WHERE id = $1 AND private",
	"mcp": "SELECT id FROM mcp_servers WHERE id = $1 AND private",
	"flw": "SELECT id FROM flows WHERE id = $1 AND length(headers_sealed) > 0",
	"scr": "SELECT id FROM scripts WHERE id = $1 AND length(secrets_sealed) > 0",
}

// isGuarded reports whether a thing is a private source, holds secrets, or gets secret variables.
func (r *review) isGuarded(ctx context.Context, thingID string) (bool, error) {
	query := guardedWhen[id.Prefix(thingID)]
	if query == "" {
		return false, nil
	}
	return uses.Cached(r.guarded, thingID, func() (bool, error) {
		found, err := r.db.Strings(ctx, query, thingID)
		if err != nil || len(found) > 0 {
			return len(found) > 0, err
		}
		return r.getsSecretVariables(access.System(ctx), thingID)
	})
}

// getsSecretVariables reports whether a flow names a secret, or a secret lists a script.
func (r *review) getsSecretVariables(ctx context.Context, thingID string) (bool, error) {
	switch id.Prefix(thingID) {
	case "flw":
		flow := r.kinds[entschedule.TargetKindFLOW].Uses(target.Ref{ID: thingID})
		all, err := uses.NewSurvey(r.db.Conn, r.db.Read, nil).Expand(ctx, flow)
		return all.HasSecret(), err
	case "scr":
		secrets, err := r.db.Read.Variable.Query().Where(entvariable.Secret(true)).Select(entvariable.FieldScriptIds).All(ctx)
		return slices.ContainsFunc(secrets, func(v *ent.Variable) bool { return slices.Contains(v.ScriptIds, thingID) }), err
	}
	return false, nil
}

// standing is what decides, before any run, whether a schedule's runs will be refused.
type standing struct {
	// steered says that someone else changed the schedule, and partEdited something that it runs.
	steered, partEdited bool
	// ownSecrets says that the schedule itself holds or names secrets that need approval.
	ownSecrets bool
	// guardedPart says that it uses a private source, or a flow or a script with secrets.
	guardedPart bool
	// holderEdited says that such a flow or script has an edit which its own owner has not approved.
	holderEdited bool
}

// stopped foretells the answers of Read and UseSecrets.
func (s standing) stopped() bool {
	switch {
	case s.holderEdited:
		return true
	case s.steered:
		return s.ownSecrets || s.guardedPart
	}
	return s.partEdited && s.guardedPart
}

func (r *review) standingOf(ctx context.Context, row *ent.Schedule, all uses.List) (standing, error) {
	found := standing{
		steered:    row.SteeredBy != "",
		ownSecrets: all.HasSecret() || len(row.TargetSealed) > 0 && row.SoleTokenID == "",
	}
	parts, err := r.partsIn(ctx, all)
	if err != nil {
		return found, err
	}
	edits, err := r.waitingIn(ctx, row, parts)
	if err != nil {
		return found, err
	}
	found.partEdited = len(edits) > 0
	for _, partID := range parts {
		guarded, err := r.isGuarded(ctx, partID)
		if err != nil {
			return found, err
		}
		if !guarded {
			continue
		}
		found.guardedPart = true
		holder, err := r.editedThing(ctx, partID)
		if err != nil {
			return found, err
		}
		if holder == nil {
			continue
		}
		edits, err := r.unapprovedBy(ctx, holder.OwnerID, holder, pinned(row))
		if err != nil {
			return found, err
		}
		found.holderEdited = found.holderEdited || len(edits) > 0
	}
	return found, nil
}

// NewGate is a schedule.Extension's NewGate. It shows a schedule as unable to run while an edit keeps it from its secrets or sources.
func (s *Service) NewGate() schedule.Gate {
	r := newReview(s.DB, s.Kinds)
	return func(ctx context.Context, row *ent.Schedule, all uses.List) (i18n.Text, error) {
		found, err := r.standingOf(ctx, row, all)
		if err != nil || !found.stopped() {
			return "", err
		}
		return i18n.Say("It needs a secret or a private source, and someone else's change waits for approval."), nil
	}
}
