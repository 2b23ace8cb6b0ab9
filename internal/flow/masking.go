package flow

import (
	"context"
	"errors"
	"strings"

	"github.com/samber/lo"

	"belfry/internal/apperr"
	"belfry/internal/flow/plan"
	"belfry/internal/runner/wire"
	"belfry/internal/secret"
	"belfry/internal/target"
	"belfry/internal/tmpl"
)

// minShared is the length from which one step's secret is masked in the answers of others.
// A shorter one, such as a user's name or a tenant's number, is too likely to be their data as well.
const minShared = 12

// secretsUpTo returns the secrets of a step, and of the steps before and beside it.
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

// maskerFor hides the flow's secrets in a step's answer. The step's own are masked where they are sent.
func (h *host) maskerFor(ctx context.Context, step *plan.Node) (secret.Masker, error) {
	secrets, err := h.secretsUpTo(ctx, step)
	shared := lo.Filter(secrets, func(value string, _ int) bool { return len(value) >= minShared })
	return secret.NewMasker(shared...), err
}

// maskedEntry is in the journal once a step's output has been masked. It tells Belfry's asterisks from a service's own.
func maskedEntry(stepKey string) target.Entry {
	return target.Entry{Key: stepKey + "/masked", Kind: "masking", Name: stepKey, Input: stepKey}
}

func (h *host) wasMasked(ctx context.Context, stepKey string) (bool, error) {
	// The note may still be queued.
	if err := h.attempt.Write(ctx, nil); err != nil {
		return false, err
	}
	note := maskedEntry(stepKey)
	noted, err := h.attempt.Recall(ctx, note.Key, nil)
	if err != nil || noted {
		return noted, err
	}
	earlier, err := h.attempt.Inherited(ctx, note)
	return earlier != nil, err
}

// refuseMasks keeps a step from using asterisks as data.
func (h *host) refuseMasks(ctx context.Context, step *plan.Node, vars *tmpl.Vars) error {
	for _, path := range step.Reads() {
		sources := h.graph.Sources(step, path)
		if len(sources) == 0 {
			continue
		}
		value := vars.Lookup(path).Text
		for _, source := range sources {
			if !strings.Contains(value, maskOf(source)) {
				continue
			}
			masked, err := h.wasMasked(ctx, source.Key)
			if err != nil {
				return err
			}
			if masked {
				return apperr.Invalid("", "{{%s}} holds a masked secret of this flow; pass on only the other fields, or do not mark that value as secret", path)
			}
		}
	}
	return nil
}

// maskOf returns the asterisks to look for in a step's output. A device writes fewer of them than the server does.
func maskOf(step *plan.Node) string {
	if step.Action.Script != nil {
		return wire.Mask
	}
	return secret.Mask
}

// hideIn masks the message of a script's failure, which quotes what it printed.
func hideIn(err error, masker secret.Masker) error {
	failure, known := errors.AsType[*target.Failure](err)
	if !known {
		return err
	}
	hidden := *failure
	hidden.Message = failure.Message.Map(masker.Hide)
	return &hidden
}
