// Package plan checks the steps of a flow and walks their graph.
// What a step does to the outside world is left to a Host.
package plan

import (
	"time"

	"belfry/internal/chart"
	"belfry/internal/httpcall"
)

// Limits of a flow and of one run of it.
const (
	MaxSteps = 50
	MaxItems = 200
	// MaxParallel is how many steps of one run work at once.
	MaxParallel = 8
	// MaxOutput is the largest output of a step, and MaxTotalOutput of all together, in bytes of JSON.
	MaxOutput      = 1 << 20
	MaxTotalOutput = 32 << 20

	maxTemplate   = 100_000
	maxPairs      = 50
	maxRetries    = 10
	maxRetryDelay = 5 * time.Minute
)

// Definition is a flow as it is stored. Its JSON has the field names of the API.
type Definition struct {
	Steps []Step `json:"steps"`
	// Result is a template for the run's result; empty means the output of the last step.
	Result string `json:"result,omitempty"`
}

// Step is one node of the graph.
type Step struct {
	Key   string   `json:"key"`
	After []string `json:"after,omitempty"`
	// When and Unless name a condition step.
	When   string `json:"when,omitempty"`
	Unless string `json:"unless,omitempty"`
	// Join lets the step run when only some of the steps before it did.
	Join bool `json:"join,omitempty"`
	// Inside names the for-each step that repeats this one.
	Inside string `json:"inside,omitempty"`
	Action Action `json:"action"`
	// ContinueOnError makes a failure the step's output, once its own Retries are used up.
	ContinueOnError bool          `json:"continueOnError,omitempty"`
	Retries         int           `json:"retries,omitempty"`
	RetryDelay      time.Duration `json:"retryDelay,omitempty"`
}

// Action is what a step does. Exactly one field is set.
type Action struct {
	Model     *Model     `json:"model,omitempty"`
	Agent     *Agent     `json:"agent,omitempty"`
	SQL       *SQL       `json:"sql,omitempty"`
	HTTP      *HTTP      `json:"http,omitempty"`
	Condition *Condition `json:"condition,omitempty"`
	ForEach   *ForEach   `json:"forEach,omitempty"`
	Approval  *Approval  `json:"approval,omitempty"`
	Script    *Script    `json:"script,omitempty"`
	Chart     *Chart     `json:"chart,omitempty"`
}

// Model asks a model.
type Model struct {
	ModelID string `json:"modelId"`
	Prompt  string `json:"prompt"`
}

// Agent has an agent work a prompt.
type Agent struct {
	AgentID string `json:"agentId"`
	Prompt  string `json:"prompt"`
}

// SQL reads from a database.
type SQL struct {
	DatabaseID string `json:"databaseId"`
	Query      string `json:"query"`
}

// HTTP calls an address.
type HTTP = httpcall.Request

// Condition decides between branches.
type Condition struct {
	Expression string `json:"expression"`
}

// ForEach repeats the steps inside it.
type ForEach struct {
	Items string `json:"items"`
}

// Approval waits for a person.
type Approval struct {
	Message string `json:"message"`
}

// Script runs on a device.
type Script struct {
	ScriptID        string     `json:"scriptId"`
	PoolID          string     `json:"poolId,omitempty"`
	SchedulerUserID string     `json:"schedulerUserId,omitempty"`
	Inputs          []Variable `json:"inputs,omitempty"`
}

// Chart draws the rows of an SQL step.
type Chart struct {
	Step  string     `json:"step"`
	Kind  chart.Kind `json:"kind"`
	Title string     `json:"title"`
	// Columns, when set, are those that are drawn.
	Columns []string `json:"columns,omitempty"`
}

// Variable is an input of a script.
type Variable struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Kind is the API's name for the field that is set; empty unless there is exactly one.
func (a Action) Kind() string {
	kind := ""
	for name, set := range map[string]bool{
		"model": a.Model != nil, "agent": a.Agent != nil, "sql": a.SQL != nil, "http": a.HTTP != nil,
		"condition": a.Condition != nil, "forEach": a.ForEach != nil,
		"approval": a.Approval != nil, "script": a.Script != nil, "chart": a.Chart != nil,
	} {
		if set && kind != "" {
			return ""
		}
		if set {
			kind = name
		}
	}
	return kind
}
