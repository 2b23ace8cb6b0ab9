package datasource

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"belfry/ent"
	"belfry/ent/database"
	"belfry/internal/llm/tool"
	"belfry/internal/source/sqlread"
	"belfry/internal/source/sqltmpl"
	"belfry/internal/tmpl"
)

// An agent writes the run's variables in its queries, in place of their values. The query then says
// what each value stands for, and stays right when it is repeated for another tick or another row of an audience.

// Engine is the engine that answers a database's queries.
func Engine(row *ent.Database) sqlread.Kind {
	if row.Kind == database.KindUPLOAD {
		return sqlread.SQLite
	}
	return sqlread.Kind(row.Kind)
}

const aboutDays = `In a query, write these variables in place of dates, and never read the database's clock: this run may be for another day than today. They are bound as values, alone or inside single quotes.
- {{date}} and {{yesterday}}; {{days_ago.N}}; {{business_days_ago.N}}, which counts Monday to Friday
- The first day of a period, where 0 is the present one: {{weeks_ago.N}} (a Monday), {{months_ago.N}}, {{quarters_ago.N}}, {{years_ago.N}}
- Its last day: {{week_end.N}}, {{month_end.N}}, {{quarter_end.N}}, {{year_end.N}}
- The start of a period so far, up to yesterday: {{yesterday.week_start}}, {{yesterday.month_start}}, {{yesterday.quarter_start}}, {{yesterday.year_start}}
- A part of any of these, as text: '{{yesterday.year}}-{{yesterday.month}}', {{date.day}}
- The time: {{scheduled_at}}, {{scheduled_at_utc}}
Each is bound as text. To count from one, write date({{date}}, '-1 day') in SQLite, {{date}} - INTERVAL 1 DAY in MySQL, and CAST({{date}} AS date) - 1 in PostgreSQL. There, compare a timestamp column with CAST({{scheduled_at}} AS timestamp), and a timestamptz column with CAST({{scheduled_at_utc}} AS timestamptz).
Work out a weekday, a week's number or a count of days or months from them in SQL, and convert a time by its zone's name, not by hours. Put no date, and no name of a month or a weekday, in a label or in a column's name, and give each column a name of its own with AS.
Multiply by 1.0 before you divide, since a parameter may be a whole number in another run.
Where a query depends on another's result, use a subquery, and do not copy the value.`

// maxShownValue is the longest value that is shown beside its variable, in bytes.
const maxShownValue = 100

// aboutVariables tells a model which variables it has. It shows a value only if the task has it already.
func aboutVariables(job *tool.Job) string {
	vars := job.Attempt.Vars().ForModel()
	var lines []string
	for _, name := range valueNames(vars, job.Attempt.Schedule.Prompt) {
		line := "- {{" + name + "}}"
		value := vars.Lookup(name).Text
		if value != "" && len(value) <= maxShownValue && strings.Contains(job.Prompt, value) {
			line += fmt.Sprintf(" is %q", value)
		}
		lines = append(lines, line)
	}
	section := "## Variables\n" + aboutDays
	if len(lines) > 0 {
		section += "\nWrite these in place of their values too, as in = {{NAME}} or LIKE '%{{NAME}}%':\n" + strings.Join(lines, "\n")
	}
	return section
}

// valueNames lists the run's parameters, and those fields of its event that the prompt names.
func valueNames(vars *tmpl.Vars, prompt string) []string {
	var names []string
	for name := range gjson.ParseBytes(vars.Params).Map() {
		names = append(names, "params."+name)
	}
	for _, path := range tmpl.Below("event", prompt) {
		if vars.OpenToModel("event." + path) {
			names = append(names, "event."+path)
		}
	}
	slices.Sort(names)
	return names
}

// bindForModel turns the variables of a model's query into parameters. Its errors are for the model.
func bindForModel(row *ent.Database, query string, vars *tmpl.Vars) (string, map[string]any, error) {
	if !strings.Contains(query, "{{") {
		return query, nil, nil
	}
	query = sqltmpl.Standard(Engine(row), query)
	if err := sqltmpl.Check("sql", query); err != nil {
		return "", nil, err
	}
	for _, name := range tmpl.Names(query) {
		if !vars.OpenToModel(name) {
			return "", nil, fmt.Errorf(`{{%s}} is not among the variables that you were given; for two plain braces write {{"{{"}}`, name)
		}
	}
	statement, params := sqltmpl.Bind(query, vars.ForModel())
	return statement, params, nil
}

// refuseClock sends back a query that reads the database's clock while that shows another date than the tick's.
// The database is asked, since its clock and its time zone are its own.
func (s *Service) refuseClock(ctx context.Context, row *ent.Database, query string, vars *tmpl.Vars) error {
	tick := vars.Today().Format(time.DateOnly)
	asked := map[string]bool{}
	for _, clock := range sqltmpl.Clocks(Engine(row), query) {
		if asked[clock.Probe] {
			continue
		}
		asked[clock.Probe] = true
		result, err := s.query(ctx, row, Query{SQL: clock.Probe, MaxRows: 1})
		if err != nil {
			return err
		}
		if len(result.Rows) == 0 {
			return fmt.Errorf("the database gave no answer to %s", clock.Probe)
		}
		shown := fmt.Sprint(result.Rows[0]...)
		if shown != tick {
			return fmt.Errorf("the query reads the database's clock, whose date is %s, but this run is for %s. "+
				"Write the run's variables in its place, such as {{date}}, {{yesterday}}, {{months_ago.0}} or {{scheduled_at}}", shown, tick)
		}
	}
	return nil
}
