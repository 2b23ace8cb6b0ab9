package importer

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"belfry/internal/apperr"
	"belfry/internal/trigger"
)

// N8NOptions is what a workflow's export does not say.
type N8NOptions struct {
	// TimeZone is the n8n instance's, for workflows with none. Empty is n8n's own default, with a note.
	TimeZone string
	// Target is what the schedules run, as a manifest has it. With none, each workflow gets a script to fill in.
	Target map[string]any
}

const (
	n8nDefaultZone = "America/New_York"
	n8nPrefix      = "n8n-nodes-base."
)

type workflow struct {
	Name     string
	Settings struct{ Timezone string }
	Nodes    []struct {
		Name, Type string
		Disabled   bool
		Parameters json.RawMessage
	}
}

// N8N makes a schedule of each rule of each Schedule Trigger, Cron node and Interval node, in an export of one workflow or of several.
func N8N(source string, options N8NOptions) (*Result, error) {
	workflows, err := readWorkflows(source)
	if err != nil {
		return nil, err
	}
	r := newResult()
	for _, w := range workflows {
		r.workflow(w, options)
	}
	return r, nil
}

func readWorkflows(source string) ([]workflow, error) {
	// The API lists workflows under data.
	var file struct {
		workflow
		Data []workflow
	}
	into := any(&file)
	if strings.HasPrefix(strings.TrimSpace(source), "[") {
		into = &file.Data
	}
	err := json.Unmarshal([]byte(source), into)
	if e, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, apperr.Invalid("", "line %d is not valid JSON: %v", 1+strings.Count(source[:max(e.Offset-1, 0)], "\n"), err)
	}
	if file.Nodes != nil {
		file.Data = []workflow{file.workflow}
	}
	if err != nil || len(file.Data) == 0 || slices.ContainsFunc(file.Data, func(w workflow) bool { return w.Nodes == nil }) {
		return nil, apperr.Invalid("", `it is not an n8n workflow, which has a list of "nodes"`)
	}
	return file.Data, nil
}

func (r *Result) workflow(w workflow, options N8NOptions) {
	name := cmp.Or(strings.TrimSpace(w.Name), "n8n workflow")
	zone := options.TimeZone
	if own := w.Settings.Timezone; own != "" && own != "DEFAULT" {
		zone = own
	}
	var triggers []object
	var others []string
	noted := len(r.Notes)
	for _, node := range w.Nodes {
		where := name + " › " + node.Name
		switch kind := strings.TrimPrefix(node.Type, n8nPrefix); {
		case kind == "stickyNote":
		case ruleReaders[kind] != nil && node.Disabled:
			r.skip(where, "It is switched off.")
		case ruleReaders[kind] != nil:
			triggers = append(triggers, r.rules(where, ruleReaders[kind], node.Parameters, cmp.Or(zone, n8nDefaultZone))...)
		default:
			others = append(others, node.Name)
		}
	}
	if len(triggers) == 0 {
		if len(r.Notes) == noted {
			r.skip(name, "It has no Schedule Trigger.")
		}
		return
	}
	if zone == "" {
		r.note(name, "It has no time zone, so n8n's default, %s, is taken; --tz names your instance's.", n8nDefaultZone)
	}
	if len(others) > 0 {
		r.note(name, "Only its times are carried over, not these nodes: %s.", strings.Join(others, ", "))
	}
	target := options.Target
	for _, when := range triggers {
		schedule := object{"name": r.name(name), "trigger": when}
		if target == nil {
			r.note(name, "It runs a script that only fails; give it a target before you resume it, or use --url or --flow.")
			target = r.addScript(object{"name": schedule["name"], "source": "echo 'The nodes of this n8n workflow were not carried over.' >&2\nexit 1\n"}, "")
		}
		schedule["target"] = target
		if when["interval"] != nil {
			schedule["timeZone"] = cmp.Or(zone, n8nDefaultZone)
		}
		r.addSchedule(schedule, "n8n")
	}
}

// rule is one of a Schedule Trigger's. An export leaves out each value that is at its default.
type rule struct {
	Field, Expression                                   string
	SecondsInterval, MinutesInterval, HoursInterval     count
	DaysInterval, WeeksInterval, MonthsInterval         count
	TriggerAtMinute, TriggerAtHour, TriggerAtDayOfMonth count
	TriggerAtDay                                        []count
	// Unit is that of an Interval node, whose number is in SecondsInterval.
	Unit time.Duration
}

// count is a whole number, which n8n sometimes writes as text.
type count int

func (c *count) UnmarshalJSON(text []byte) error {
	if string(text) == "null" {
		return nil
	}
	n, err := strconv.ParseFloat(strings.Trim(string(text), `"= `), 64)
	*c = count(n)
	if err != nil || n < 0 || n > 100_000 || n != float64(*c) {
		return fmt.Errorf("%s is not a fixed whole number", text)
	}
	return nil
}

func (r *Result) rules(where string, read ruleReader, parameters json.RawMessage, zone string) []object {
	listed, err := read(gjson.ParseBytes(parameters))
	if err != nil {
		r.skip(where, "It is left out: %v.", err)
		return nil
	}
	var triggers []object
	for i, raw := range listed {
		at := fmt.Sprintf("%s, rule %d", where, i+1)
		one := rule{
			Field: "days", SecondsInterval: 30, MinutesInterval: 5, HoursInterval: 1, DaysInterval: 1,
			WeeksInterval: 1, MonthsInterval: 1, TriggerAtDayOfMonth: 1, TriggerAtDay: []count{0},
		}
		if err := json.Unmarshal([]byte(raw), &one); err != nil {
			r.skip(at, "%v.", err)
			continue
		}
		when, remark := one.trigger(zone)
		if when == nil {
			r.skip(at, "%s.", remark)
			continue
		}
		triggers = append(triggers, when)
		if remark != "" {
			r.note(at, "%s.", remark)
		}
	}
	return triggers
}

// trigger returns nil and why, or a trigger and how it differs, if it does.
func (r rule) trigger(zone string) (when object, remark string) {
	const day = 24 * time.Hour
	cron := func(format string, args ...any) (object, string) {
		return cronTrigger(fmt.Sprintf(format, args...), zone)
	}
	every := func(n count, unit time.Duration, anchor, remark string) (object, string) {
		if n < 1 || time.Duration(n) > trigger.MaxEvery/unit {
			return nil, fmt.Sprintf("An interval of %d %s is not possible", n, r.Field)
		}
		return intervalTrigger(time.Duration(n)*unit, anchor), remark
	}
	minute := r.TriggerAtMinute
	hour := r.TriggerAtHour
	fromResume := fmt.Sprintf("It counts from the moment that you resume it, and does not keep to %02d:%02d", hour, minute)
	switch r.Field {
	case "cronExpression":
		// A leading = marks a value that n8n evaluates.
		if expression := strings.TrimPrefix(r.Expression, "="); !strings.Contains(expression, "{{") {
			return cronTrigger(strings.Join(strings.Fields(expression), " "), zone)
		}
		return nil, "Its cron expression is computed by n8n"
	case "seconds":
		if n := r.SecondsInterval; n > 0 && 60%n != 0 {
			return cron("0-59/%d * * * * *", min(n, 60))
		}
		return every(r.SecondsInterval, time.Second, "clock", "")
	case "minutes":
		// n8n makes a cron step of it, which starts over each hour: 45 is :00 and :45.
		if n := r.MinutesInterval; n > 60 {
			when, _ = cron("0 * * * *")
			return when, fmt.Sprintf("In n8n, every %d minutes fires once an hour, and so does this", n)
		} else if n > 0 && 60%n != 0 {
			return cron("%s * * * *", step(n))
		}
		return every(r.MinutesInterval, time.Minute, "clock", "")
	case "elapsed":
		return every(r.SecondsInterval, r.Unit, "activation", "")
	case "hours":
		if n := r.HoursInterval; n > 0 && 24%n == 0 {
			return cron("%d %s * * *", minute, step(n))
		}
		return every(r.HoursInterval, time.Hour, "activation", fmt.Sprintf("It counts from the moment that you resume it, and does not keep to minute %d", minute))
	case "days":
		if r.DaysInterval == 1 {
			return cron("%d %d * * *", minute, hour)
		}
		return every(r.DaysInterval, day, "activation", fromResume)
	case "weeks":
		if r.WeeksInterval == 1 {
			return cron("%d %d * * %s", minute, hour, cmp.Or(strings.Join(strings.Fields(strings.Trim(fmt.Sprint(r.TriggerAtDay), "[]")), ","), "*"))
		}
		if len(r.TriggerAtDay) != 1 {
			return nil, "Several days of every few weeks have no counterpart"
		}
		return every(r.WeeksInterval, 7*day, "activation", fmt.Sprintf("%s on a %s", fromResume, time.Weekday(r.TriggerAtDay[0]%7)))
	case "months":
		n := r.MonthsInterval
		if n < 1 || 12%n != 0 {
			return nil, fmt.Sprintf("Every %d months has no counterpart", n)
		}
		when, remark = cron("%d %d %d %s *", minute, hour, r.TriggerAtDayOfMonth, step(n))
		if when != nil && n > 1 {
			remark = "Its months count from January"
		}
		return when, remark
	default:
		return nil, fmt.Sprintf("The interval %q is not known", r.Field)
	}
}

func step(n count) string {
	if n == 1 {
		return "*"
	}
	return fmt.Sprintf("*/%d", n)
}
