// Package tool is how tools and context are offered to an agent.
package tool

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"belfry/ent"
	"belfry/internal/i18n"
	"belfry/internal/llm"
	"belfry/internal/target"
)

// Source offers an agent one kind of tool or context.
type Source interface {
	// Offer is called at the start of every attempt, with the rights of the run's owner.
	// A zero Offer adds nothing. An error ends the attempt.
	Offer(ctx context.Context, job *Job) (Offer, error)
}

// Job is one prompt that an agent answers: a schedule's own, or that of a flow's step.
type Job struct {
	Attempt *target.Attempt
	// Key starts the journal key of each of the job's steps. It is unique within the run.
	Key   string
	Agent *ent.Agent
	// Prompt has its variables filled in.
	Prompt string
	// Memory says that notes are to be recalled, and taken unless the run is a test.
	Memory bool
	// Images says that the model takes images.
	Images bool
}

// Routine reports whether the agent is the schedule's own target, and not a step of something else.
func (j *Job) Routine() bool { return j.Agent.ID == j.Attempt.Schedule.TargetID }

// HasData reports whether the agent has sources to read, or was handed data.
func (j *Job) HasData() bool {
	a := j.Agent
	hasSources := len(a.DatabaseIds)+len(a.KnowledgeBaseIds)+len(a.McpServerIds) > 0 || a.WebFetch
	return hasSources || j.Attempt.Run.Event != nil || j.Attempt.Handover != nil
}

// ChartPrefix starts the names of the charts that the job draws.
func (j *Job) ChartPrefix() string { return fmt.Sprintf("chart-%.2x", sha256.Sum256([]byte(j.Key))) }

// Offer is what a source adds to a job. The first attempt's Context, Images and tool
// descriptions are journaled, and later attempts send those again unchanged.
type Offer struct {
	Tools []Tool
	// Context is a Markdown section for the system prompt.
	Context string
	// Evidence says that the context is data, to which figures can be traced.
	Evidence bool
	// Images go with the prompt.
	Images []llm.Image
	// After, when set, runs once the answer has passed its checks, unless there was nothing to report.
	// Its error is logged and does not fail the run.
	After func(ctx context.Context, answer string, ask Ask) error
	// Close, when set, is called as the attempt leaves the job, however it ends.
	Close func()
}

// Ask is one journaled, budgeted call to the agent's model. The name tells it from the job's other
// calls. With a schema, the answer is JSON that fits it.
type Ask func(ctx context.Context, name, system, prompt string, schema json.RawMessage) (string, error)

// Tool is something that an agent can call.
type Tool struct {
	// Name has at most 64 letters, digits, underscores and hyphens, and is unique within the job.
	Name        string
	Description string
	// Schema is the JSON Schema of the arguments. They are checked against it before Call.
	Schema json.RawMessage
	// Acts says that a call can change something outside the run. Such a tool is withheld from
	// a read-only schedule, waits for approval in one that asks, and is not run in a test.
	Acts bool
	// Sends says that a call sends the model's text to another host. Once the run holds private data, such a call counts as acting.
	Sends bool
	// Redo makes a restart repeat the call, because the call attaches something to its run.
	Redo bool
	// Note, when set, puts a call that worked into the run's ledger, also one that the journal answered.
	// By default its whole result is evidence.
	Note func(ctx context.Context, call Call, result string)
	// Call returns the text that the model reads. The text of an error goes to the model too, which may
	// recover, so it must hold no secret; only the errors of package target end the attempt instead.
	// Either outcome is journaled, and the call is then never repeated.
	Call func(ctx context.Context, call Call) (string, error)
}

// Call is one use of a tool.
type Call struct {
	// Key is unique within the run and the same on every attempt.
	// With the run's id it serves as an idempotency key.
	Key string
	// Arguments is a JSON object.
	Arguments json.RawMessage
	// Cut tells Note that the result was too long, and has lost its end.
	Cut bool
}

// New returns a tool whose arguments are decoded into T.
func New[T any](name, description, schema string, call func(ctx context.Context, key string, args T) (string, error)) Tool {
	decodeAndCall := func(ctx context.Context, c Call) (string, error) {
		var args T
		if err := json.Unmarshal(c.Arguments, &args); err != nil {
			return "", err
		}
		return call(ctx, c.Key, args)
	}
	return Tool{Name: name, Description: description, Schema: json.RawMessage(schema), Call: decodeAndCall}
}

// Gone is the error of an Offer whose agent names something, such as a database, that the run's owner cannot read.
func Gone(job *Job, what string) error {
	return target.Fail(target.InvalidConfig,
		"The agent %s uses %s that is deleted, or not shared with the schedule's owner.", job.Agent.Name, i18n.Word(what))
}
