package tmpl

import (
	"regexp"
	"strings"
)

// A model may write variables too, in a query or in a chart's title. Whatever it has read can steer it,
// so it gets only the run's own values: never a secret, nor one of the installation's variables.

// ForModel returns the variables that a model's text is filled from.
func (v *Vars) ForModel() *Vars {
	return &Vars{ScheduledAt: v.ScheduledAt, Location: v.Location, Params: v.Params, Event: v.Event}
}

// OpenToModel reports whether a model may name a variable: it is a time of the tick, or a parameter or a field of the event that the run has.
func (v *Vars) OpenToModel(name string) bool {
	if _, isDay := parseDay(name); isDay || name == "scheduled_at" || name == "scheduled_at_utc" {
		return true
	}
	root, path, _ := strings.Cut(name, ".")
	if path == "" || root != "params" && root != "event" {
		return false
	}
	return v.ForModel().Lookup(name).Found
}

// FromModel makes a template of a model's text. Braces that open no variable which the model may name become plain letters.
func (v *Vars) FromModel(text string) string {
	var out strings.Builder
	for before, name := range scan(text) {
		switch {
		case name == "":
			out.WriteString(Literal(before))
		case v.OpenToModel(name):
			out.WriteString(Literal(before) + "{{" + name + "}}")
		default:
			out.WriteString(Literal(before + "{{" + name + "}}"))
		}
	}
	return out.String()
}

var braced = regexp.MustCompile(`\{\{"\{\{"\}\}|\{\{[^{}]*\}\}`)

// Blank writes _ over each byte of a template's variables, so that a search finds only its own text, at the same offsets.
func Blank(template string) string {
	return braced.ReplaceAllStringFunc(template, func(found string) string {
		name, _ := variableAt(found)
		if name == "" && found != literalBraces {
			return found
		}
		return strings.Repeat("_", len(found))
	})
}
