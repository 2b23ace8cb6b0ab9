// Package importer turns other schedulers' files into manifests. What it cannot carry over it
// lists, and every schedule that it makes is paused.
package importer

import (
	"encoding/json"
	"fmt"
	"strconv"
	"time"

	"belfry/internal/apperr"
	"belfry/internal/manifest"
	"belfry/internal/tmpl"
	"belfry/internal/trigger"
)

// Result is what an import makes of a file.
type Result struct {
	Document manifest.Document
	Notes    []Note

	names map[string]bool
}

// Note names something that was not carried over as it was.
type Note struct {
	// Where is a line, or a workflow and its node; empty for the whole file.
	Where   string `json:"where"`
	Message string `json:"message"`
	// Skipped says that a whole job got no schedule.
	Skipped bool `json:"skipped"`
}

type object = map[string]any

func newResult() *Result {
	return &Result{Document: manifest.Document{}, Notes: []Note{}, names: map[string]bool{}}
}

func (r *Result) note(where, format string, args ...any) {
	r.Notes = append(r.Notes, Note{Where: where, Message: fmt.Sprintf(format, args...)})
}

func (r *Result) skip(where, format string, args ...any) {
	r.Notes = append(r.Notes, Note{where, fmt.Sprintf(format, args...), true})
}

// name returns text as a name that this import has not used yet.
func (r *Result) name(text string) string {
	base := tmpl.OneLine(text, 80)
	name := base
	for n := 2; r.names[name]; n++ {
		name = fmt.Sprintf("%s (%d)", base, n)
	}
	r.names[name] = true
	return name
}

func (r *Result) addSchedule(schedule object, tag string) {
	schedule["paused"] = true
	schedule["tags"] = []any{tag}
	r.Document["schedules"] = append(r.Document["schedules"], schedule)
}

// addScript adds a script and returns the target that runs it.
func (r *Result) addScript(script object, pool string) object {
	r.Document["scripts"] = append(r.Document["scripts"], script)
	target := object{"script": script["name"]}
	if pool != "" {
		target["pool"] = pool
	}
	return object{"script": target}
}

// cronTrigger returns a checked trigger, or why it cannot be one.
func cronTrigger(expression, zone string) (object, string) {
	_, err := trigger.Compile(trigger.Spec{Kind: trigger.Cron, Expression: expression, TimeZone: zone}, trigger.Bounds{})
	if err != nil {
		return nil, fmt.Sprintf("%q: %s", expression, apperr.As(err).Message)
	}
	return object{"cron": object{"expression": expression, "timeZone": zone}}, ""
}

func intervalTrigger(every time.Duration, anchor string) object {
	return object{"interval": object{"every": manifest.FormatDuration(every), "anchor": anchor}}
}

func number(n int) json.Number { return json.Number(strconv.Itoa(n)) }
