package manifest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/samber/lo"

	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/client"
)

var errRollBack = errors.New("roll back")

func (s *Service) applyAll(ctx context.Context, defined *definition, req api.ApplyManifestInput) ([]*api.ManifestChange, error) {
	// A file may spell a value otherwise than the API stores it, so only the result shows whether an
	// edit changes anything. One that does not would still raise a version and re-arm a schedule:
	// the work is then rolled back, and done again without it.
	idle := map[*entry]bool{}
	for {
		a := &applier{Service: s, req: req, idle: idle, fingerprints: map[string]string{}, warnings: map[*entry][]string{}}
		known := len(idle)
		var changes []*api.ManifestChange
		var checks []queryCheck
		err := s.atomically(ctx, func(ctx context.Context) (err error) {
			changes, err = a.apply(ctx, defined)
			if err == nil && req.DryRun {
				checks, err = a.queryChecks(ctx, defined.entries, changes)
			}
			if err == nil && (req.DryRun || len(idle) > known) {
				return errRollBack
			}
			return err
		})
		if err != nil && !errors.Is(err, errRollBack) {
			return nil, err
		}
		if req.DryRun {
			// The transaction has ended, so a slow database holds up nobody else.
			return changes, checkQueries(ctx, checks)
		}
		if err == nil {
			return changes, nil
		}
	}
}

// applier is one try at applying a file.
type applier struct {
	*Service
	req    api.ApplyManifestInput
	owner  owner
	before *state
	// idle holds the entries that an earlier try has shown to change nothing.
	idle map[*entry]bool
	// fingerprints holds, for each edited thing, a fingerprint of its secrets before the edit.
	fingerprints map[string]string
	// written holds the id of each entry that was created or edited.
	written map[*entry]string
	// takenAlong holds the viewer's things that go to the owner.
	takenAlong []*thing
	// madeDatabases holds the ids of the databases that were made for linked tables.
	madeDatabases []string
	// warnings holds what is to be said with an entry's change.
	warnings map[*entry][]string
}

func (a *applier) stored(e *entry) *thing { return a.before.find(e) }

// find returns the thing that an entry means, or nil.
func (s *state) find(e *entry) *thing {
	return cmp.Or(s.byLabel[e.key()], s.byLabel[labelKey{e.kind.name, e.formerly}])
}

func (a *applier) load(ctx context.Context, entries []*entry) (*state, error) {
	return a.Format.load(ctx, a.API, a.owner.id, a.req.All, coveredBy(entries))
}

// coveredBy picks those of an installation's kinds that the entries have.
func coveredBy(entries []*entry) func(*kind) bool {
	return func(k *kind) bool { return slices.ContainsFunc(entries, func(e *entry) bool { return e.kind == k }) }
}

// late are the fields that may name a thing which the file makes further down.
var late = []string{"fallbackModel", "afterSchedules"}

func (a *applier) apply(ctx context.Context, defined *definition) (changes []*api.ManifestChange, err error) {
	entries := defined.entries
	if err := a.loadOwned(ctx, defined); err != nil {
		return nil, err
	}
	a.written = map[*entry]string{}
	for _, e := range entries {
		if t := a.stored(e); t != nil {
			a.before.catalog.add(e.kind.name, e.label, t.id)
			// Its grants go with it.
			if grants := a.before.byLabel[labelKey{"grant", e.kind.name + "/" + t.label}]; grants != nil {
				a.before.byLabel[labelKey{"grant", e.kind.name + "/" + e.label}] = grants
			}
		}
	}
	if err := a.makeLinkedDatabases(ctx, entries); err != nil {
		return nil, err
	}
	// Creating comes first, so that an edit can name what the same file makes.
	var waiting []*entry
	for _, e := range entries {
		if a.stored(e) == nil {
			complete, err := a.create(ctx, e)
			if err != nil {
				return nil, e.fault(err)
			}
			if !complete {
				waiting = append(waiting, e)
			}
		}
	}
	for _, e := range waiting {
		if err := a.send(ctx, e, a.written[e], lo.PickByKeys(e.value, append([]string{"trigger"}, late...))); err != nil {
			return nil, e.fault(err)
		}
	}
	for _, e := range entries {
		if t := a.stored(e); t != nil && !a.idle[e] && !a.req.CreateOnly {
			if err := a.update(ctx, e, t); err != nil {
				return nil, e.fault(err)
			}
		}
	}
	deleted, err := a.prune(ctx, entries)
	if err != nil {
		return nil, err
	}
	endedWebhooks, err := a.handOver(ctx, entries)
	if err != nil {
		return nil, err
	}
	if err := a.remember(ctx, entries); err != nil {
		return nil, err
	}
	changes, err = a.compare(ctx, entries)
	if err != nil {
		return nil, err
	}
	a.reportHandOver(entries, changes, endedWebhooks)
	changes = append(changes, deleted...)
	for _, change := range changes {
		if a.owner.inferred != nil && change.Action != api.ManifestActionKeep {
			change.Warnings = append(change.Warnings, "It belongs to "+a.owner.email+", who has applied these files before.")
		}
	}
	return changes, nil
}

// input converts an entry's values for the API.
func (a *applier) input(ctx context.Context, e *entry, values map[string]any) (map[string]any, error) {
	catalog := a.before.catalog
	if _, err := catalog.ensureFolder(ctx, a.API, dig[string](values, "folder")); err != nil {
		return nil, apperr.Under("folderId", err)
	}
	for _, header := range flowHeaders(values) {
		if _, ok := header["value"].(secret); ok {
			header["secret"] = true
		}
	}
	if name := dig[string](values, "name"); e.kind.name == "model" && name != "" {
		// Models that share a name are labelled with their provider.
		values = lo.Assign(values, map[string]any{"name": strings.TrimPrefix(name, dig[string](e.value, "provider")+"/")})
	}
	input, err := converter{catalog, a.stored(e) == nil, a.Format.mask}.object(values, e.kind.shape, "")
	if err == nil && e.kind.typeName == linkType {
		err = a.placeLink(e, input)
	}
	return input, err
}

// resolveFollowed puts the id of the schedule that input follows in place of its label.
func (a *applier) resolveFollowed(input map[string]any) error {
	event, label, ok := follows(input)
	if !ok {
		return nil
	}
	id, err := a.before.catalog.id("schedule", label, "trigger.event.name")
	dig[map[string]any](input, "trigger", "event")["name"] = event + id
	return err
}

// create makes an entry's thing. It is not complete while it has fields that may name things which do not exist yet.
func (a *applier) create(ctx context.Context, e *entry) (complete bool, err error) {
	if e.describesTables() {
		return true, a.describeMade(ctx, e)
	}
	input, err := a.input(ctx, e, lo.OmitByKeys(e.value, late))
	if err != nil {
		return false, err
	}
	complete = a.resolveFollowed(input) == nil
	if !complete {
		input["trigger"] = client.Vars{"event": client.Vars{"name": "manifest.pending"}}
	}
	name := e.kind.typeName
	if name == grantType {
		a.written[e], err = a.setGrants(ctx, e.label, input)
		return true, err
	}
	made, err := client.Get[named](ctx, a.API, "mutation($input: Create"+name+"Input!) { create"+name+"(input: $input) { id } }", client.Vars{"input": input})
	a.before.catalog.add(e.kind.name, e.label, made.ID)
	a.written[e] = made.ID
	if name == "Model" {
		a.before.catalog.ids[labelKey{"model", fmt.Sprint(e.value["provider"], "/", input["name"])}] = made.ID
	}
	return complete && len(lo.PickByKeys(e.value, late)) == 0, err
}

// update sends the fields that differ, or that hold a secret's value.
func (a *applier) update(ctx context.Context, e *entry, t *thing) error {
	values := map[string]any{}
	for _, f := range e.kind.shape.fields {
		if !same(e.value[f.key], t.value[f.key]) {
			values[f.key] = f.filled(e.value[f.key])
		}
	}
	if e.describesTables() && !holdsTables(t.row) {
		return errNoAddress
	}
	if e.describesTables() && e.value["private"] == nil {
		delete(values, "private") // one of its linked tables may have made it private
	}
	if e.kind.name == "schedule" {
		settle(values, e.value)
	}
	if values["paused"] == false && t.row["state"] != "PAUSED" {
		delete(values, "paused") // it would resume a dead letter, or an ended schedule
	}
	if len(values) == 0 {
		return nil
	}
	var err error
	a.fingerprints[t.id], err = a.fingerprint(ctx, t.id)
	if err != nil {
		return err
	}
	a.written[e] = t.id
	// A trigger with no zone of its own must not inherit that of the one it replaces.
	if values["trigger"] != nil && values["timeZone"] == nil {
		values["timeZone"] = cmp.Or(dig[string](e.value, "timeZone"), "UTC")
	}
	if dig[any](e.value, "trigger", "cron") != nil || dig[any](e.value, "trigger", "businessDay") != nil {
		delete(values, "timeZone")
	}
	paused, switched := values["paused"].(bool)
	delete(values, "paused")
	if len(values) > 0 {
		err = a.send(ctx, e, t.id, values)
	}
	if err == nil && switched {
		_, err = client.SetPaused(ctx, a.API, t.id, paused)
	}
	return err
}

func (a *applier) send(ctx context.Context, e *entry, id string, values map[string]any) error {
	input, err := a.input(ctx, e, values)
	if err == nil {
		err = a.resolveFollowed(input)
	}
	if err == nil && input["notifications"] != nil {
		err = continueNotifications(input, e, a.stored(e))
	}
	if err != nil {
		return err
	}
	name := e.kind.typeName
	if name == grantType {
		_, err := a.setGrants(ctx, e.label, input)
		return err
	}
	return a.API.Do(ctx, "mutation($id: ID!, $input: Update"+name+"Input!) { update"+name+"(id: $id, input: $input) { id } }",
		client.Vars{"id": id, "input": input}, nil)
}

// same reports whether a file's value is known to be the stored one.
func same(wanted, stored any) bool {
	switch w := wanted.(type) {
	case secret:
		s, ok := stored.(secret)
		return ok && !w.given && w.env == s.env
	case []any:
		s, ok := stored.([]any)
		return ok && slices.EqualFunc(w, s, same)
	case map[string]any:
		s, ok := stored.(map[string]any)
		return ok && maps.EqualFunc(w, s, same)
	default:
		return wanted == stored
	}
}

func (a *applier) prune(ctx context.Context, entries []*entry) ([]*api.ManifestChange, error) {
	if !a.req.Prune {
		return nil, nil
	}
	kept := map[*thing]*entry{}
	for _, e := range entries {
		kept[a.stored(e)] = e
	}
	var changes []*api.ManifestChange
	freed := map[labelKey]bool{}
	for _, t := range slices.Backward(a.before.things) {
		if kept[t] != nil || !a.mayPrune(t) || isLinkElsewhere(t, entries) || holdsTables(t.row) {
			continue
		}
		if err := a.remove(ctx, t); err != nil {
			return nil, apperr.Under(fmt.Sprintf("deleting the %s %q", t.kind.name, t.label), err)
		}
		change, err := t.kind.change(t.label, api.ManifestActionDelete, t.value, nil)
		if err != nil {
			return nil, err
		}
		changes = append(changes, change)
		freed[labelKey{t.kind.name, dig[string](t.row, "name")}] = true
	}
	// "Report #2" would become "Report" once that is gone, and the file would no longer match it.
	for _, t := range a.before.things {
		name := dig[string](t.row, "name")
		numbered := kept[t] != nil && name != t.label && kept[t].label == t.label
		if numbered && freed[labelKey{t.kind.name, name}] {
			if err := a.send(ctx, kept[t], t.id, map[string]any{"name": t.label}); err != nil {
				return nil, kept[t].fault(err)
			}
		}
	}
	return changes, nil
}
