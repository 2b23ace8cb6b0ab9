package flow

import (
	"context"
	"strings"

	"github.com/samber/lo"

	"belfry/internal/apperr"
	"belfry/internal/flow/plan"
	"belfry/internal/secret"
	"belfry/internal/tmpl"
)

// secretsUpTo returns the secrets that a step's answer may repeat: its own, and those of the steps before and beside it.
func (h *host) secretsUpTo(ctx context.Context, step *plan.Node) ([]string, error) {
	headers := h.openHeaders(h.sealed)
	var values, names, scriptIDs []string
	for _, n := range h.graph.UpTo(step) {
		for _, header := range secretHeaders([]plan.Step{n.Step}) {
			values = append(values, headers[header.key])
			names = append(names, tmpl.Below("secrets", headers[header.key])...)
		}
		for _, path := range n.Reads() {
			if name, isSecret := strings.CutPrefix(path, "secrets."); isSecret {
				names = append(names, name)
			}
		}
		if n.Action.Script != nil {
			scriptIDs = append(scriptIDs, n.Action.Script.ScriptID)
		}
	}
	named, err := h.Variables.Current(ctx, names)
	if err != nil {
		return nil, err
	}
	ofScripts, err := h.Scripts.SecretsOf(ctx, scriptIDs)
	if err != nil {
		return nil, err
	}
	return lo.Compact(lo.Union(values, lo.Values(named), ofScripts)), nil
}

// maskerFor is for a step that is about to reach outside. It refuses one that would send asterisks in place of a value.
func (h *host) maskerFor(ctx context.Context, step *plan.Node, vars *tmpl.Vars) (secret.Masker, error) {
	secrets, err := h.secretsUpTo(ctx, step)
	if err != nil || len(secrets) == 0 {
		return secret.Masker{}, err
	}
	for _, path := range step.Reads() {
		root, _, _ := strings.Cut(path, ".")
		fromStep := root == "steps" || root == "item"
		if fromStep && vars.Lookup(path).Text == secret.Mask {
			return secret.Masker{}, apperr.Invalid("", "{{%s}} was masked, since it equals a secret of this flow; name the secret itself, or do not mark it as one", path)
		}
	}
	return secret.NewMasker(secrets...), nil
}
