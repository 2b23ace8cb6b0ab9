// Package pin drafts the flow that repeats an agent's run.
//
// A variable that the model wrote is taken as it is. A value that it wrote out is replaced only when it
// has one reading, and kept only when it is plainly constant. Any other becomes a question for the person who pins the run.
package pin

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"
	"github.com/tidwall/gjson"

	"belfry/internal/apperr"
	"belfry/internal/flow/plan"
	"belfry/internal/i18n"
	"belfry/internal/source/datasource"
	"belfry/internal/source/sqlread"
	"belfry/internal/source/sqltmpl"
	"belfry/internal/tmpl"
)

// MaxQuestions is the most questions that one run may raise.
const MaxQuestions = 50

// Run is what is known of an agent's run.
type Run struct {
	// Vars has its tick, its parameters and its event, and finds the variables that the viewer may read.
	Vars *tmpl.Vars
	// Prompt is the schedule's, with its variables not filled in.
	Prompt       string
	Instructions string
	ModelID      string
	OutputSchema json.RawMessage
	// Recalls says that the agent had notes, earlier results or documents.
	Recalls     bool
	HasAudience bool
	// SkipsDays says that the schedule has days without a tick.
	SkipsDays bool
	// PreviousDay is the last day with a tick before the run's, as midnight in UTC.
	PreviousDay time.Time
	// Databases are by the names that the model knew, in lower case.
	Databases map[string]Database
	// Calls are those that worked, in order.
	Calls []Call
}

// Database is one that the agent could query.
type Database struct {
	ID     string
	Engine sqlread.Kind
}

// Call is one use of a tool.
type Call struct{ Name, Arguments, Result string }

// Draft is a flow that is not stored yet.
type Draft struct {
	Steps     []plan.Step
	Questions []*Question
	// Notes name what is not carried over.
	Notes []i18n.Text
	// Rows holds, by the key of its step, the rows that a query gave the agent.
	Rows map[string][][]gjson.Result
}

// Open lists the questions that have no answer.
func (d *Draft) Open() []*Question {
	return lo.Filter(d.Questions, func(q *Question, _ int) bool { return !q.Answered })
}

// query is a call of query_database.
type query struct {
	key      string
	database Database
	// written is the model's text as a template, and pinned that text once its values are settled.
	written, pinned string
	columns         []string
	rows            [][]gjson.Result
	// own are the values that the query itself contains. When its rows repeat one, they are not where it came from.
	own []string
}

// drafter walks through the calls of a run.
type drafter struct {
	Run
	Draft
	answers []Answer
	// task is what the agent is told in every run alike.
	task  string
	facts []fact
	// toldItsPeriod says that the run was given a period to report on, so its dates need not follow the tick.
	toldItsPeriod bool

	// queries are those met so far. One that was made twice stands twice, since a chart names its query by number.
	queries []*query
	// otherResults are those of the other tools so far.
	otherResults []string
	charts       []plan.Chart
	// asked finds the question that several places share.
	asked map[string]*Question
	// meant holds the templates that each value of the queries has become, for the titles to follow.
	meant map[string][]string
}

// Make drafts the flow. A value whose question has no answer stays as it is written.
func Make(run Run, answers []Answer) (*Draft, error) {
	if err := checkAnswers(answers); err != nil {
		return nil, err
	}
	d := &drafter{
		Run:     run,
		Draft:   Draft{Rows: map[string][][]gjson.Result{}},
		answers: answers,
		task:    tmpl.Blank(run.Prompt) + "\n" + run.Instructions,
		facts:   factsOf(run),
		asked:   map[string]*Question{},
		meant:   map[string][]string{},
	}
	d.toldItsPeriod = d.isToldItsPeriod()
	for _, call := range lastCharts(run.Calls) {
		if err := d.take(call); err != nil {
			return nil, err
		}
		if len(d.Questions) > MaxQuestions {
			return nil, apperr.Conflict("over %d values in the run have more than one reading; pin a run whose queries use variables and subqueries", MaxQuestions)
		}
	}
	if len(d.queries) == 0 {
		return nil, apperr.Conflict("the run has no query that a flow could repeat")
	}
	d.Steps = d.steps()
	d.noteGaps()
	d.Notes = lo.Uniq(d.Notes)
	return &d.Draft, nil
}

func (d *drafter) take(call Call) error {
	switch call.Name {
	case "query_database":
		return d.takeQuery(call)
	case "create_chart":
		d.takeChart(gjson.Parse(call.Arguments))
	default:
		if datasource.IsLookup(call.Name) {
			return nil
		}
		d.otherResults = append(d.otherResults, call.Result)
		d.Notes = append(d.Notes, i18n.Say("The calls of %s are left out.", call.Name))
	}
	return nil
}

func (d *drafter) takeQuery(call Call) error {
	args := gjson.Parse(call.Arguments)
	name := strings.TrimSpace(args.Get("database").Str)
	database, known := d.Databases[strings.ToLower(name)]
	if !known {
		return apperr.Conflict("the agent no longer has the database “%s”, or it is not shared with you", name)
	}
	written := sqltmpl.Standard(database.Engine, args.Get("sql").Str)
	written = d.Vars.FromModel(sqltmpl.SingleQuoted(database.Engine, written))
	if err := sqltmpl.Check("runId", written); err != nil {
		return err
	}
	same, repeated := lo.Find(d.queries, func(q *query) bool { return q.database == database && q.written == written })
	if repeated {
		d.queries = append(d.queries, same)
		return nil
	}

	q := &query{key: fmt.Sprint("query_", len(d.queries)+1), database: database, written: written}
	for _, column := range gjson.Get(call.Result, "columns").Array() {
		q.columns = append(q.columns, column.Str)
	}
	for _, row := range gjson.Get(call.Result, "rows").Array() {
		q.rows = append(q.rows, row.Array())
	}
	for _, variable := range tmpl.Names(written) {
		d.remember(d.Vars.Lookup(variable).Text, braces(variable))
	}
	q.pinned = sqltmpl.KeepDecimals(d.settle(q.key, written, d.querySpots(q)), d.Vars)
	q.own = d.ownValues(q)
	d.queries = append(d.queries, q)
	d.Rows[q.key] = q.rows
	return nil
}

func (d *drafter) noteGaps() {
	if d.Recalls {
		d.Notes = append(d.Notes, i18n.Say("The flow has no notes, earlier results or documents."))
	}
	readsParameter := slices.ContainsFunc(d.queries, func(q *query) bool { return len(tmpl.Below("params", q.pinned)) > 0 })
	if d.HasAudience && !readsParameter && len(d.Open()) == 0 {
		d.Notes = append(d.Notes, i18n.Say("No query reads a parameter, so every row of the audience gets the same data."))
	}
}

// steps are the queries, the charts, and the model step that writes from them.
func (d *drafter) steps() []plan.Step {
	var steps []plan.Step
	prompt := []string{
		tmpl.Literal(d.Instructions),
		"{{prompt}}",
		"The queries have been run, and any charts are drawn. Write the finished result from these rows alone.",
	}
	for _, q := range lo.Uniq(d.queries) {
		steps = append(steps, plan.Step{Key: q.key, Action: plan.Action{SQL: &plan.SQL{DatabaseID: q.database.ID, Query: q.pinned}}})
		prompt = append(prompt, "## "+q.key, sqltmpl.Explain(q.pinned), braces("steps."+q.key+".rows"))
	}
	for i, chart := range d.charts {
		steps = append(steps, plan.Step{Key: chartKey(i), Action: plan.Action{Chart: &chart}})
	}
	if len(d.OutputSchema) > 0 {
		prompt = append(prompt, "Answer with JSON alone, which fits this schema:", tmpl.Literal(string(d.OutputSchema)))
	}
	writer := &plan.Model{ModelID: d.ModelID, Prompt: strings.Join(lo.Compact(prompt), "\n\n")}
	return append(steps, plan.Step{Key: "report", Action: plan.Action{Model: writer}})
}

func braces(variable string) string { return "{{" + variable + "}}" }
