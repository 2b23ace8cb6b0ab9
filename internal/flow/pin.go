package flow

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"
	"github.com/tidwall/gjson"

	"belfry/ent"
	entrun "belfry/ent/run"
	entschedule "belfry/ent/schedule"
	"belfry/internal/access"
	"belfry/internal/agent"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/chart"
	"belfry/internal/db"
	"belfry/internal/flow/plan"
	"belfry/internal/llm/inference"
	"belfry/internal/source/datasource"
	"belfry/internal/target"
	"belfry/internal/tmpl"
	"belfry/internal/tmpl/words"
	"belfry/internal/trigger/wallclock"
)

// Pin makes a flow that repeats an agent's run: its queries, its charts, and one model step that writes from them.
// What cannot be carried over is named in its description.
func (s *Service) Pin(ctx context.Context, runID, name string) (*ent.Flow, error) {
	c := s.DB.Read
	r, err := access.ForRead(ctx, "run", c.Run.Get, runID)
	if err != nil {
		return nil, err
	}
	of, err := access.ForRead(ctx, "schedule", c.Schedule.Get, r.ScheduleID)
	if err != nil {
		return nil, err
	} else if of.TargetKind != entschedule.TargetKindAGENT || r.Status != entrun.StatusCOMPLETED {
		return nil, apperr.Conflict("only a completed run of an agent can be pinned")
	}
	writer, err := access.ForRead(ctx, "agent", c.Agent.Get, of.TargetID)
	if err != nil {
		return nil, err
	}
	calls, err := agent.CallsOf(ctx, c, r.ID)
	databases, listErr := c.Database.Query().Where(db.IDIn(writer.DatabaseIds)).All(ctx)
	if err := cmp.Or(err, listErr); err != nil {
		return nil, err
	}
	p := &pinning{day: wallclock.Date(target.Dated(r), target.Zone(of)), databases: datasource.Names(writer.DatabaseIds, databases), parameters: gjson.ParseBytes(r.Parameters).Map()}
	for _, call := range calls {
		p.take(call)
	}
	if len(p.queries) == 0 {
		return nil, apperr.Conflict("the run has no query that a flow could repeat")
	}
	if of.Memory || len(writer.KnowledgeBaseIds) > 0 {
		p.notes = append(p.notes, words.Say("The flow has no notes, earlier results or documents."))
	}
	steps, err := recast[[]*api.FlowStepInput](p.finish(writer))
	if err != nil {
		return nil, err
	}
	notes := lo.Map(lo.Uniq(p.notes), func(note string, _ int) string { return words.In(target.Language(of), note) })
	return s.Create(ctx, api.CreateFlowInput{Name: name, Steps: steps, Description: new(tmpl.Shorten(strings.Join(notes, "\n"), maxDescription))})
}

type pinning struct {
	day        time.Time
	databases  map[string]string
	parameters map[string]gjson.Result
	// queries has an entry for each call that worked, so a query that was made twice stands twice.
	queries []pinned
	charts  []plan.Step
	notes   []string
}

type pinned struct {
	plan.Step
	rows    int64
	columns []string
}

func texts(list gjson.Result) []string {
	return lo.Map(list.Array(), func(item gjson.Result, _ int) string { return strings.ToLower(item.Str) })
}

func (p *pinning) take(call agent.Used) {
	args := gjson.Parse(call.Arguments)
	switch call.Name {
	case "query_database":
		sql := &plan.SQL{DatabaseID: p.databases[strings.ToLower(strings.TrimSpace(args.Get("database").Str))], Query: p.template(args.Get("sql").Str, true)}
		same, known := lo.Find(p.queries, func(q pinned) bool { return *q.Action.SQL == *sql })
		if !known {
			same = pinned{plan.Step{Key: fmt.Sprint("query_", len(p.queries)+1), Action: plan.Action{SQL: sql}}, gjson.Get(call.Result, "rows.#").Int(), texts(gjson.Get(call.Result, "columns"))}
		}
		p.queries = append(p.queries, same)
	case "create_chart":
		// One whose points were copied is taken to show the latest query with as many rows.
		source, err := lo.Nth(p.queries, args.Get("query").Int()-1)
		found, columns := err == nil, []string(nil)
		if points := args.Get("rows"); points.Exists() {
			source, _, found = lo.FindLastIndexOf(p.queries, func(q pinned) bool { return q.rows == points.Get("#").Int() })
			if columns = texts(args.Get("columns")); !lo.Every(source.columns, columns) {
				found, columns = found && len(columns) == len(source.columns), nil
			}
		}
		title := p.template(args.Get("title").Str, false)
		if p.charts = slices.DeleteFunc(p.charts, func(c plan.Step) bool { return c.Action.Chart.Title == title }); found {
			p.charts = append(p.charts, plan.Step{Action: plan.Action{Chart: &plan.Chart{Step: source.Key, Kind: chart.Kind(strings.ToUpper(args.Get("kind").Str)), Title: title, Columns: columns}}})
		} else {
			p.notes = append(p.notes, words.Say("The chart “%s” is left out: no query gives its rows.", title))
		}
	default:
		p.notes = append(p.notes, words.Say("The calls of %s are left out.", call.Name))
	}
}

var (
	writtenDate = regexp.MustCompile(`\d{4}-\d\d-\d\d`)
	// fixedTime is a month or a year that no variable stands for.
	fixedTime = regexp.MustCompile(`\b20\d\d(?:[-/.]?\d\d){0,2}\b`)
	// typedDate is DATE '…', where a parameter cannot stand.
	typedDate = regexp.MustCompile(`(?i)\b(date|timestamp)\s+('[^']*\{\{[^']*')`)
)

// template turns the dates near the tick, and the values of the run's parameters, into variables.
func (p *pinning) template(text string, isSQL bool) string {
	months := func(day time.Time) int { return 12*(p.day.Year()-day.Year()) + int(p.day.Month()-day.Month()) }
	text = writtenDate.ReplaceAllStringFunc(tmpl.Literal(text), func(written string) string {
		day, err := time.Parse(time.DateOnly, written)
		switch days := int(p.day.Sub(day).Hours() / 24); {
		case err != nil || days > 2*366 || days < -62:
			return written
		case days == 0:
			return "{{date}}"
		case days == 1:
			return "{{yesterday}}"
		case day.AddDate(0, 0, 1).Day() == 1 && strings.Contains(text, "-01'"):
			p.notes = append(p.notes, words.Say("%s is taken as the last day of a month, counted from the tick's.", written))
			return fmt.Sprintf("{{month_end.%d}}", months(day))
		case day.YearDay() == 1 && months(day)%12 > 1:
			p.notes = append(p.notes, words.Say("%s is taken as the first day of a year, counted from the tick's.", written))
			return fmt.Sprintf("{{years_ago.%d}}", months(day)/12)
		case day.Day() == 1 && !slices.Contains([]int{7, 8, 14, 15}, days):
			p.notes = append(p.notes, words.Say("%s is taken as the first day of a month, counted from the tick's.", written))
			return fmt.Sprintf("{{months_ago.%d}}", months(day))
		default:
			return fmt.Sprintf("{{days_ago.%d}}", days)
		}
	})
	if !isSQL {
		return text
	}
	for _, name := range slices.Sorted(maps.Keys(p.parameters)) {
		if value := p.parameters[name].Str; value != "" {
			text = strings.ReplaceAll(text, "'"+value+"'", "{{params."+name+"}}")
		}
	}
	for _, fixed := range fixedTime.FindAllString(text, -1) {
		p.notes = append(p.notes, words.Say("%s stays as it is in a query, and does not move with the tick.", fixed))
	}
	return typedDate.ReplaceAllString(text, "CAST($2 AS $1)")
}

func (p *pinning) finish(writer *ent.Agent) []plan.Step {
	var all []plan.Step
	prompt := []string{tmpl.Literal(writer.Instructions), "{{prompt}}", "The queries have been run, and any charts are drawn. Write the finished result from these rows alone."}
	for _, q := range lo.UniqBy(p.queries, func(q pinned) string { return q.Key }) {
		all, prompt = append(all, q.Step), append(prompt, "## "+q.Key, q.Action.SQL.Query, "{{steps."+q.Key+".rows}}")
	}
	if len(writer.OutputSchema) > 0 {
		prompt = append(prompt, "Answer with JSON alone, which fits this schema:", tmpl.Literal(string(writer.OutputSchema)))
	}
	for i, c := range p.charts {
		c.Key = fmt.Sprint("chart_", i+1)
		all = append(all, c)
	}
	return append(all, plan.Step{Key: "report", Action: plan.Action{Model: &plan.Model{ModelID: writer.ModelID, Prompt: inference.Paragraphs(prompt...)}}})
}
