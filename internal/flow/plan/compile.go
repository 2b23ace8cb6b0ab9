package plan

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"

	"belfry/internal/apperr"
	"belfry/internal/expression"
	"belfry/internal/tmpl"
)

// Plan is a Definition that has been checked, and can be run.
type Plan struct {
	// Nodes are in the order of the definition.
	Nodes  []*Node
	byKey  map[string]*Node
	result string
	// resultReads are the variables of the result's template.
	resultReads []reference
}

// Node is a step with its place in the graph.
type Node struct {
	Step
	// Needs are the keys of the steps that it names or refers to.
	Needs []string
	// Place is its index among the flow's steps.
	Place int

	field      string
	references []reference
	expression *expression.Expression
	// body holds the steps inside a for-each step.
	body []*Node
	// waits are the steps on its own level that must end first. For a for-each step they include what its body needs.
	waits []*Node
	// version changes with the step and with all that its input comes from, so a journal never answers for an edited step.
	version string
}

var (
	keyPattern = regexp.MustCompile(`^[a-z][a-z0-9_]{0,39}$`)
	// runVariables have a value before any step has run.
	runVariables = []string{"date", "yesterday", "scheduled_at", "scheduled_at_utc", "schedule_name", "prompt", "last_result"}
)

// Compile checks a definition. Errors name a field of the API's input, such as steps.2.action.sql.query.
func Compile(def Definition) (*Plan, error) {
	if len(def.Steps) == 0 {
		return nil, apperr.Invalid("steps", "a flow needs at least one step")
	}
	if len(def.Steps) > MaxSteps {
		return nil, apperr.Limit("steps", "has %d steps; the limit is %d", len(def.Steps), MaxSteps)
	}
	p := &Plan{byKey: map[string]*Node{}, result: strings.TrimSpace(def.Result)}
	for i, step := range def.Steps {
		n := &Node{Step: step, Place: i, field: fmt.Sprintf("steps.%d", i)}
		if err := p.add(n); err != nil {
			return nil, apperr.Under(n.field, err)
		}
	}
	for _, pass := range []func(*Node) error{p.nest, p.link, p.order} {
		for _, n := range p.Nodes {
			if err := pass(n); err != nil {
				return nil, apperr.Under(n.field, err)
			}
		}
	}
	for _, n := range p.Nodes {
		if err := p.stamp(n, nil); err != nil {
			return nil, err
		}
	}
	return p, p.checkResult()
}

// Reads yields each variable that the flow reads, after the field of the API's input that names it.
func (p *Plan) Reads() iter.Seq2[string, string] {
	return func(yield func(field, path string) bool) {
		for _, n := range p.Nodes {
			for _, ref := range n.references {
				if !yield(n.field+"."+n.actionField()+"."+ref.field, ref.path) {
					return
				}
			}
		}
		for _, ref := range p.resultReads {
			if !yield(ref.field, ref.path) {
				return
			}
		}
	}
}

func (p *Plan) add(n *Node) error {
	switch {
	case !keyPattern.MatchString(n.Key):
		return apperr.Invalid("key", "must start with a letter, and have at most 40 lower-case letters, digits and _")
	case p.byKey[n.Key] != nil:
		return apperr.Invalid("key", "another step is called %s", n.Key)
	case n.Key == "item":
		return apperr.Invalid("key", "item names the current item of a for-each step; choose another key")
	case n.Retries < 0 || n.Retries > maxRetries:
		return apperr.Invalid("retries", "must be from 0 to %d", maxRetries)
	case n.RetryDelay < 0 || n.RetryDelay > maxRetryDelay:
		return apperr.Invalid("retryDelay", "must be at most 5 minutes")
	case (n.ContinueOnError || n.Retries > 0) && (n.Action.Condition != nil || n.Action.ForEach != nil || n.Action.Approval != nil):
		return apperr.Invalid("continueOnError", "a step that decides what follows is neither passed over nor tried again")
	case n.Retries > 0 && n.Action.Script != nil:
		return apperr.Invalid("retries", "a script is started again only by the schedule's retries, if it is safe to repeat")
	}
	var r reader
	n.expression = r.read(n.Action)
	n.references = r.references
	p.Nodes = append(p.Nodes, n)
	p.byKey[n.Key] = n
	return apperr.Under(n.actionField(), r.err)
}

func (n *Node) actionField() string { return strings.TrimSuffix("action."+n.Action.Kind(), ".") }

// nest puts a step into the body of the for-each step that it is inside.
func (p *Plan) nest(n *Node) error {
	if n.Inside == "" {
		return nil
	}
	loop := p.byKey[n.Inside]
	switch {
	case loop == nil || loop.Action.ForEach == nil:
		return apperr.Invalid("inside", "there is no for-each step called %s", n.Inside)
	case n.Action.ForEach != nil:
		return apperr.Invalid("inside", "a for-each step cannot be inside another")
	}
	loop.body = append(loop.body, n)
	return nil
}

// link finds the steps that a step needs: those that it names, and those whose outputs it reads.
func (p *Plan) link(n *Node) error {
	if n.Action.ForEach != nil && len(n.body) == 0 {
		return apperr.Invalid("action.forEach.items", "no step is inside %s", n.Key)
	}
	for _, key := range n.After {
		if key == n.Inside && key != "" {
			continue
		}
		if err := p.need(n, "after", key); err != nil {
			return err
		}
	}
	if err := p.needCondition(n, "when", n.When); err != nil {
		return err
	}
	if err := p.needCondition(n, "unless", n.Unless); err != nil {
		return err
	}
	if n.When != "" && n.When == n.Unless {
		return apperr.Invalid("unless", "%s cannot be both true and false, so the step would never run", n.When)
	}
	for _, ref := range n.references {
		if err := p.resolve(n, ref); err != nil {
			return apperr.Under(n.actionField(), err)
		}
	}
	return nil
}

// needCondition makes a step wait for the condition step that its field when or unless names, if it names one.
func (p *Plan) needCondition(n *Node, field, key string) error {
	if key == "" {
		return nil
	}
	if err := p.need(n, field, key); err != nil {
		return err
	}
	if p.byKey[key].Action.Condition == nil {
		return apperr.Invalid(field, "%s is not a condition step", key)
	}
	return nil
}

// resolve checks one variable, and makes the step need the step that it reads.
func (p *Plan) resolve(n *Node, ref reference) error {
	parts := strings.Split(ref.path, ".")
	switch root := parts[0]; {
	case root == "secrets" && n.Action.HTTP == nil && n.Action.Script == nil:
		return apperr.Invalid(ref.field, "{{%s}} is a secret, and those go only into HTTP requests and the inputs of scripts", ref.path)
	case root == "secrets", root == "params", root == "news", tmpl.Everywhere(ref.path):
		return nil
	case root == "event", slices.Contains(runVariables, ref.path):
		return nil
	case root == "item", ref.path == "index":
		if n.Inside == "" {
			return apperr.Invalid(ref.field, "%s has a value only inside a for-each step", root)
		}
		return nil
	case root != "steps":
		return apperr.Invalid(ref.field, "unknown variable %s; use steps.KEY, event, %s", ref.path, strings.Join(runVariables, ", "))
	case len(parts) == 1:
		return apperr.Invalid(ref.field, "name the step, as in steps.%s", p.Nodes[0].Key)
	}
	if err := p.need(n, ref.field, parts[1]); err != nil {
		return err
	}
	fields, known := outputFields[p.byKey[parts[1]].Action.Kind()]
	if n.Action.Chart != nil && ref.field == "step" && p.byKey[parts[1]].Action.SQL == nil {
		return apperr.Invalid(ref.field, "%s is not an SQL step", parts[1])
	}
	if p.byKey[parts[1]].ContinueOnError {
		fields = append(slices.Clip(fields), "error")
	}
	if known && len(parts) > 2 && !slices.Contains(fields, parts[2]) {
		return apperr.Invalid(ref.field, "step %s has no field %s; it has %s", parts[1], parts[2], strings.Join(fields, ", "))
	}
	return nil
}

// outputFields are known for the kinds whose output always has the same shape.
var outputFields = map[string][]string{"sql": {"rows", "columns", "count"}, "http": {"status", "body"}}

func (p *Plan) need(n *Node, field, key string) error {
	other := p.byKey[key]
	switch {
	case other == nil:
		return apperr.Invalid(field, "there is no step called %s", key)
	case other == n:
		return apperr.Invalid(field, "%s cannot wait for itself", key)
	case key == n.Inside:
		return apperr.Invalid(field, "%s has not ended while the steps inside it run; use item", key)
	case other.Inside != "" && other.Inside != n.Inside:
		return apperr.Invalid(field, "%s runs for each item of %s; use steps.%s, which lists its outputs", key, other.Inside, other.Inside)
	}
	if !slices.Contains(n.Needs, key) {
		n.Needs = append(n.Needs, key)
	}
	return nil
}

// order turns needs into waits. What a step inside a for-each step needs from outside, the for-each step waits for.
func (p *Plan) order(n *Node) error {
	for _, key := range n.Needs {
		waiter, other := n, p.byKey[key]
		if other.Inside != n.Inside {
			waiter = p.byKey[n.Inside]
		}
		if !slices.Contains(waiter.waits, other) {
			waiter.waits = append(waiter.waits, other)
		}
	}
	return nil
}

// stamp sets the version of a step after those of all that it waits for, and so finds cycles.
func (p *Plan) stamp(n *Node, path []string) error {
	if at := slices.Index(path, n.Key); at >= 0 {
		return apperr.Invalid(n.field+".after", "the steps wait for each other in a cycle: %s → %s", strings.Join(path[at:], " → "), n.Key)
	}
	if n.version != "" {
		return nil
	}
	source, err := json.Marshal(n.Step)
	if err != nil {
		return err
	}
	before := n.waits
	if n.Inside != "" {
		before = append(slices.Clone(before), p.byKey[n.Inside])
	}
	for _, other := range before {
		// The output of a for-each step comes from its body, except to that body itself.
		sources := []*Node{other}
		if other.Key != n.Inside {
			sources = append(sources, other.body...)
		}
		for _, s := range sources {
			if err := p.stamp(s, append(path, n.Key)); err != nil {
				return err
			}
			source = append(source, s.version...)
		}
	}
	sum := sha256.Sum256(source)
	n.version = hex.EncodeToString(sum[:6])
	return nil
}

func (p *Plan) checkResult() error {
	var r reader
	r.template("result", p.result)
	for _, ref := range r.references {
		r.check(p.resolve(&Node{}, ref))
	}
	p.resultReads = r.references
	return r.err
}

// JournalKey names the step's entry in a run's journal. item counts from 0, and is ignored outside a for-each step.
func (n *Node) JournalKey(item int) string {
	if n.Inside == "" {
		return n.Key + "@" + n.version
	}
	return fmt.Sprintf("%s[%d]@%s", n.Key, item, n.version)
}
