package manifest

import (
	"context"

	udiff "github.com/aymanbagabas/go-udiff"

	"belfry/internal/api"
)

// compare reads the result back, and notes the edits that changed nothing.
func (a *applier) compare(ctx context.Context, entries []*entry) ([]*api.ManifestChange, error) {
	after := a.before
	if len(a.written) > 0 {
		var err error
		after, err = a.load(ctx, entries)
		if err != nil {
			return nil, err
		}
	}
	changes := make([]*api.ManifestChange, len(entries))
	for i, e := range entries {
		var err error
		switch t := after.byID[a.written[e]]; {
		case t == nil:
			changes[i] = &api.ManifestChange{Kind: e.kind.name, Name: e.label, Action: api.ManifestActionKeep}
		case a.stored(e) == nil:
			changes[i], err = e.kind.change(e.label, api.ManifestActionCreate, nil, t.value)
		default:
			changes[i], err = a.edited(ctx, e, t)
		}
		if err != nil {
			return nil, err
		}
		changes[i].Warnings = a.warnings[e]
		if t := after.byLabel[e.key()]; t != nil {
			for _, warning := range dig[[]any](t.row, "warnings") {
				changes[i].Warnings = append(changes[i].Warnings, dig[string](warning))
			}
		}
	}
	return changes, nil
}

func (a *applier) edited(ctx context.Context, e *entry, after *thing) (*api.ManifestChange, error) {
	change, err := e.kind.change(e.label, api.ManifestActionUpdate, a.stored(e).value, after.value)
	if err != nil {
		return change, err
	}
	fingerprint, err := a.fingerprint(ctx, after.id)
	if fingerprint != a.fingerprints[after.id] {
		change.Diff += "# Its secrets change.\n"
	}
	if change.Diff == "" {
		change.Action = api.ManifestActionKeep
		a.idle[e] = true
	}
	return change, err
}

func (k *kind) change(label string, action api.ManifestAction, before, after map[string]any) (*api.ManifestChange, error) {
	old, err := k.describe(before)
	if err != nil {
		return nil, err
	}
	updated, err := k.describe(after)
	title := k.name + "/" + label
	return &api.ManifestChange{Kind: k.name, Name: label, Action: action, Diff: udiff.Unified(title, title, old, updated)}, err
}
