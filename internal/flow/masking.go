package flow

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/samber/lo"

	"belfry/internal/apperr"
	"belfry/internal/flow/plan"
	"belfry/internal/runner/wire"
	"belfry/internal/secret"
	"belfry/internal/target"
	"belfry/internal/tmpl"
	"belfry/internal/variable"
)

// minShared is the length from which one step's secret is masked in the answers of others.
// A shorter one, such as a user's name or a tenant's number, is too likely to be their data as well.
const minShared = 12

// runSecrets knows the secrets of a flow's steps during one attempt, so that no step's answer shows another's.
// It reads each step's secrets once, when they are first needed.
type runSecrets struct {
	graph         *plan.Plan
	headers       secret.Set
	readVariables func(ctx context.Context, names []string) (variable.Secrets, error)
	readScripts   func(ctx context.Context, scriptIDs []string) ([]string, error)

	mu sync.Mutex
	// byStep has the secrets of the steps that have been read, by the step's key.
	byStep map[string][]string
	// sent has the secret variables that each step's requests have carried. A token may have been renewed since it was read.
	sent map[string][]string
}

func newRunSecrets(
	graph *plan.Plan,
	headers secret.Set,
	readVariables func(context.Context, []string) (variable.Secrets, error),
	readScripts func(context.Context, []string) ([]string, error),
) *runSecrets {
	return &runSecrets{
		graph: graph, headers: headers, readVariables: readVariables, readScripts: readScripts,
		byStep: map[string][]string{}, sent: map[string][]string{},
	}
}

// maskerFor hides, in a step's answer, the secrets of that step and of the steps before and beside it.
// The step's own short secrets are masked where they are sent.
func (r *runSecrets) maskerFor(ctx context.Context, step *plan.Node) (secret.Masker, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var all []string
	for _, n := range r.graph.UpTo(step) {
		values, known := r.byStep[n.Key]
		if !known {
			var err error
			values, err = r.read(ctx, n)
			if err != nil {
				return secret.Masker{}, err
			}
			r.byStep[n.Key] = values
		}
		all = slices.Concat(all, values, r.sent[n.Key])
	}
	long := slices.DeleteFunc(all, func(value string) bool { return len(value) < minShared })
	return secret.NewMasker(lo.Uniq(long)...), nil
}

// read returns a step's secret headers, the secret variables that it names, and the secrets of its script.
func (r *runSecrets) read(ctx context.Context, step *plan.Node) ([]string, error) {
	values := r.headers.OfStep(step.Key).Values()
	names := tmpl.Below("secrets", values...)
	for _, path := range step.Reads() {
		if name, isSecret := strings.CutPrefix(path, "secrets."); isSecret {
			names = append(names, name)
		}
	}
	named, err := r.readVariables(ctx, names)
	if err != nil {
		return nil, err
	}
	values = append(values, lo.Values(named)...)
	if step.Action.Script == nil {
		return values, nil
	}
	ofScript, err := r.readScripts(ctx, []string{step.Action.Script.ScriptID})
	return append(values, ofScript...), err
}

// noteSent adds the secret variables that a step's request carries.
func (r *runSecrets) noteSent(step *plan.Node, named variable.Secrets) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.sent[step.Key] = lo.Union(r.sent[step.Key], lo.Values(named))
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
func refuseMasks(
	ctx context.Context, graph *plan.Plan, step *plan.Node, vars *tmpl.Vars, wasMasked func(ctx context.Context, stepKey string) (bool, error),
) error {
	for _, path := range step.Reads() {
		sources := graph.Sources(step, path)
		if len(sources) == 0 {
			continue
		}
		value := vars.Lookup(path).Text
		for _, source := range sources {
			if !strings.Contains(value, maskOf(source)) {
				continue
			}
			masked, err := wasMasked(ctx, source.Key)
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
	hidden.LastLines = masker.Hide(failure.LastLines)
	return &hidden
}
