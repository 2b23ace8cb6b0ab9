package plan

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/sync/errgroup"

	"belfry/internal/apperr"
	"belfry/internal/i18n"
	"belfry/internal/plainjson"
	"belfry/internal/tmpl"
)

// Call is one execution of a step.
type Call struct {
	*Node
	// ID is the same in every attempt, and differs from item to item.
	ID string
	// Name is the key, with the item's number inside a for-each step.
	Name string
	// Input is the step's action with the values that it reads, wherever its item stands in the list.
	Input []any
	// Vars are the variables that the step reads. A step that is skipped has none.
	Vars *tmpl.Vars
}

// Shaped reports whether the step reads another step's output or an event.
func (c Call) Shaped() bool {
	return slices.ContainsFunc(c.references, func(ref reference) bool {
		root, _, _ := strings.Cut(ref.path, ".")
		return slices.Contains([]string{"steps", "item", "event", "prompt", "news", "last_result"}, root)
	})
}

// Host keeps the journal and reaches the outside world. Its methods are called from several goroutines.
type Host interface {
	// Journal returns the recorded output of the call, or else runs do and records how it ends.
	Journal(ctx context.Context, call Call, do func(context.Context) (json.RawMessage, error)) (json.RawMessage, error)
	// Skip records that the call is on a branch that was not taken.
	Skip(ctx context.Context, call Call) error
	// Act does a step that is neither a condition nor a for-each step.
	Act(ctx context.Context, call Call, vars *tmpl.Vars) (json.RawMessage, error)
	// Severity judges an error that Journal returned.
	Severity(err error) Severity
	// Bearable reports whether a step may be tried again, or passed over, after an error of Act.
	Bearable(err error) bool
}

// Severity orders the errors of parallel steps: the gravest becomes the run's.
type Severity int

// A step that waits holds up only the steps after it. Any other error stops further steps from starting.
const (
	Waiting Severity = iota + 1
	Passing
	Final
)

// StepError is the error of one step.
type StepError struct {
	Step string
	Err  error
}

func (e *StepError) Error() string { return e.Text().String() }

// Text implements i18n.Worded.
func (e *StepError) Text() i18n.Text { return i18n.Say("step %s: %s", e.Step, e.Err) }

func (e *StepError) Unwrap() error { return e.Err }

// outcome is how a step ended. One with neither output nor skipped failed, waits or never started.
type outcome struct {
	output  json.RawMessage
	skipped bool
}

func (o outcome) ended() bool { return o.skipped || o.output != nil }

// scope is the whole flow, or one item of a for-each step.
type scope struct {
	outer map[string]outcome
	item  json.RawMessage
	// index is the item's place in the list.
	index int
	// twin counts the equal items before it, which tells their calls apart in the journal.
	twin int
}

type execution struct {
	host  Host
	vars  tmpl.Vars
	slots chan struct{}
	size  atomic.Int64

	mu       sync.Mutex
	err      error
	severity Severity
}

// Run walks the graph. Steps at work when another fails are left to finish, so that their work is not lost.
// The error is a *StepError unless ctx ended or the result could not be made.
func (p *Plan) Run(ctx context.Context, host Host, vars tmpl.Vars) (Result, error) {
	e := &execution{host: host, vars: vars, slots: make(chan struct{}, MaxParallel)}
	top := slices.DeleteFunc(slices.Clone(p.Nodes), func(n *Node) bool { return n.Inside != "" })
	outcomes := e.level(ctx, top, scope{})
	if err := context.Cause(ctx); err != nil {
		return Result{}, err
	}
	if e.err != nil {
		return Result{}, e.err
	}
	return p.conclude(e, top, outcomes)
}

// level runs steps side by side, each as soon as those that it waits for have ended.
func (e *execution) level(ctx context.Context, nodes []*Node, in scope) map[string]outcome {
	type pending struct {
		done chan struct{}
		outcome
	}
	steps := make(map[string]*pending, len(nodes))
	for _, n := range nodes {
		steps[n.Key] = &pending{done: make(chan struct{})}
	}
	for _, n := range nodes {
		go func() {
			defer close(steps[n.Key].done)
			own := in
			own.outer = make(map[string]outcome, len(in.outer)+len(n.waits))
			maps.Copy(own.outer, in.outer)
			for _, other := range n.waits {
				before := steps[other.Key]
				<-before.done
				if !before.ended() {
					return
				}
				own.outer[other.Key] = before.outcome
			}
			steps[n.Key].outcome = e.step(ctx, n, own)
		}()
	}
	outcomes := make(map[string]outcome, len(nodes))
	for key, step := range steps {
		<-step.done
		outcomes[key] = step.outcome
	}
	return outcomes
}

func (e *execution) step(ctx context.Context, n *Node, in scope) outcome {
	call := Call{Node: n, ID: n.JournalKey(in.index), Name: n.Key}
	if n.Inside != "" {
		call.Name = fmt.Sprintf("%s (item %d)", n.Key, in.index+1)
	}
	ended := e.perform(ctx, call, in)
	if n.Action.ForEach != nil && ended.output != nil {
		return e.repeat(ctx, n, in, ended.output)
	}
	return ended
}

// perform does one call in a slot. Its error is noted before the slot is free, so nothing starts after a failure.
func (e *execution) perform(ctx context.Context, call Call, in scope) (ended outcome) {
	e.slots <- struct{}{}
	defer func() { <-e.slots }()
	if ctx.Err() != nil || e.stopped() {
		return outcome{}
	}
	var err error
	defer func() {
		// The engine cannot recover a panic on this goroutine, and it would end the process.
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v", cause)
		}
		if err != nil {
			e.note(call.Name, err)
			ended = outcome{}
		}
	}()
	if call.skips(in.outer) {
		err = e.host.Skip(ctx, call)
		return outcome{skipped: true}
	}
	vars := e.variables(call.Needs, in)
	call.Vars = vars
	call.Input = []any{call.Key, call.Action, in.item, in.twin}
	for _, ref := range call.references {
		value := vars.Lookup(ref.path)
		call.Input = append(call.Input, sha256.Sum256([]byte(cmp.Or(value.JSON, value.Text))))
	}
	ended.output, err = e.host.Journal(ctx, call, func(ctx context.Context) (json.RawMessage, error) { return e.do(ctx, call, vars, in) })
	if err == nil {
		err = e.count(len(ended.output))
	}
	return ended
}

func (e *execution) do(ctx context.Context, call Call, vars *tmpl.Vars, in scope) (output json.RawMessage, err error) {
	switch {
	case call.Action.Condition != nil:
		output, err = call.expression.Decide(ctx, vars)
	case call.Action.ForEach != nil:
		output, err = itemsOf(ctx, call.expression, vars)
	default:
		if err := missing(call.references, vars, in.outer); err != nil {
			return nil, err
		}
		output, err = e.act(ctx, call, vars)
	}
	if len(output) > MaxOutput {
		return nil, apperr.Limit("", "its output has %d bytes; the limit is %d", len(output), MaxOutput)
	}
	if err != nil {
		return output, err
	}
	return output, apperr.Nesting("", output)
}

// act does a step, with the step's own retries. If the step continues on error, its last error becomes its output.
func (e *execution) act(ctx context.Context, call Call, vars *tmpl.Vars) (json.RawMessage, error) {
	for tries := 0; ; tries++ {
		output, err := e.host.Act(ctx, call, vars)
		switch {
		case err == nil || ctx.Err() != nil || !e.host.Bearable(err):
			return output, err
		case tries < call.Retries:
			select {
			case <-time.After(call.RetryDelay):
			case <-ctx.Done():
			}
		case call.ContinueOnError:
			return plainjson.Encode(map[string]any{failedMark: true, "error": err.Error()}), nil
		default:
			return nil, err
		}
	}
}

const failedMark = "stepFailed"

// Failed reports whether an output is that of a step which was passed over.
func Failed(output json.RawMessage) bool {
	return gjson.GetBytes(output, failedMark).Type == gjson.True
}

// skips reports whether a step is on a branch that was not taken.
func (n *Node) skips(before map[string]outcome) bool {
	if n.When != "" && string(before[n.When].output) != "true" || n.Unless != "" && string(before[n.Unless].output) != "false" {
		return true
	}
	skipped := 0
	for _, key := range n.Needs {
		if before[key].skipped {
			skipped++
		}
	}
	return skipped > 0 && (!n.Join || skipped == len(n.Needs))
}

// repeat runs the body of a for-each step for every item, and lists the outputs in the items' order.
func (e *execution) repeat(ctx context.Context, loop *Node, in scope, list json.RawMessage) outcome {
	var items []json.RawMessage
	if err := json.Unmarshal(list, &items); err != nil {
		e.note(loop.Key, err)
		return outcome{}
	}
	rounds := make([]map[string]json.RawMessage, len(items))
	var group errgroup.Group
	group.SetLimit(MaxParallel)
	seen := map[string]int{}
	for i, item := range items {
		twin := seen[string(item)]
		seen[string(item)]++
		group.Go(func() error {
			rounds[i] = map[string]json.RawMessage{"item": item}
			for key, ended := range e.level(ctx, loop.body, scope{outer: in.outer, item: item, index: i, twin: twin}) {
				if !ended.ended() {
					return errUnfinished
				}
				rounds[i][key] = ended.output
			}
			return nil
		})
	}
	if group.Wait() != nil {
		return outcome{}
	}
	return outcome{output: plainjson.Encode(rounds)}
}

var errUnfinished = errors.New("an item has not ended")

func (e *execution) variables(needs []string, in scope) *tmpl.Vars {
	steps := make(map[string]json.RawMessage, len(needs))
	for _, key := range needs {
		steps[key] = in.outer[key].output
	}
	vars := e.vars
	vars.Steps = steps
	vars.Extra = map[string]json.RawMessage{"news": vars.Extra["news"], "item": in.item, "index": []byte(strconv.Itoa(in.index))}
	return &vars
}

// missing refuses a path that an earlier output lacks: a step must not go on with a silent blank.
// What a skipped step would have given is empty.
func missing(references []reference, vars *tmpl.Vars, before map[string]outcome) error {
	for _, ref := range references {
		if required(ref.path, before) && !vars.Lookup(ref.path).Found {
			return apperr.Invalid("", "{{%s}} has no value in this run", ref.path)
		}
	}
	return nil
}

// required reports whether a variable must have a value.
func required(path string, before map[string]outcome) bool {
	root, below, _ := strings.Cut(path, ".")
	if root != "steps" {
		return root == "item"
	}
	key, _, _ := strings.Cut(below, ".")
	if before[key].skipped || Failed(before[key].output) {
		return false
	}
	// A step that succeeded has no error.
	return !strings.HasSuffix(path, key+".error")
}

func (e *execution) count(size int) error {
	if e.size.Add(int64(size)) > MaxTotalOutput {
		return apperr.Limit("", "the outputs of all steps are over the limit of %d bytes", MaxTotalOutput)
	}
	return nil
}

func (e *execution) note(step string, err error) {
	severity := e.host.Severity(err)
	e.mu.Lock()
	defer e.mu.Unlock()
	if severity > e.severity {
		e.severity = severity
		e.err = &StepError{Step: step, Err: err}
	}
}

func (e *execution) stopped() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.severity > Waiting
}
