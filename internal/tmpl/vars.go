package tmpl

import (
	"cmp"
	"encoding/json"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// Vars are the values of one run. A zero field renders empty.
type Vars struct {
	ScheduleName string
	Prompt       string
	TargetType   string
	// ScheduledAt is the tick, from which date and yesterday come.
	ScheduledAt time.Time
	// Location is the schedule's zone; nil is UTC.
	Location *time.Location
	Event    json.RawMessage
	// Result is the answer as it came.
	Result string
	// Plain says that the result is a program's output, and not Markdown.
	Plain bool
	// Data is the structured output. Without it, a Result that is a JSON object or list serves as such.
	Data         json.RawMessage
	Status       string
	Error        string
	ChatURL      string
	DashboardURL string
	TimeRange    string
	CompletedAt  time.Time
	// Extra holds more roots, such as a flow's steps and item.
	Extra map[string]json.RawMessage
}

// Value is what a variable stands for.
type Value struct {
	// Name is the variable's dot path.
	Name string
	Text string
	// JSON is the value's source when it comes from a JSON document, else empty.
	JSON string
	// Found is false for a path that the document lacks.
	Found bool
}

var plainVariables = map[string]func(*Vars) string{
	"schedule_name": func(v *Vars) string { return v.ScheduleName },
	"prompt":        func(v *Vars) string { return v.Prompt },
	"target_type":   func(v *Vars) string { return v.TargetType },
	"result_raw":    func(v *Vars) string { return v.Result },
	"status":        func(v *Vars) string { return v.Status },
	"error":         func(v *Vars) string { return v.Error },
	"chat_url":      func(v *Vars) string { return v.ChatURL },
	"dashboard_url": func(v *Vars) string { return v.DashboardURL },
	"time_range":    func(v *Vars) string { return v.TimeRange },
	"completed_at":  func(v *Vars) string { return v.clock(v.CompletedAt) },
	"scheduled_at":  func(v *Vars) string { return v.clock(v.ScheduledAt) },
	"date":          func(v *Vars) string { return v.day(0) },
	"yesterday":     func(v *Vars) string { return v.day(-1) },
}

// Lookup returns the value of a variable, given as a dot path.
func (v *Vars) Lookup(name string) Value {
	if get, ok := plainVariables[name]; ok {
		return Value{Name: name, Text: get(v), Found: true}
	}
	root, path, _ := strings.Cut(name, ".")
	if root == "result" {
		return v.result(name, path)
	}
	document := v.Extra[root]
	if root == "event" {
		document = v.Event
	}
	found := descend(gjson.ParseBytes(document), path)
	return Value{Name: name, Text: scalar(found), JSON: found.Raw, Found: found.Exists()}
}

func (v *Vars) result(name, path string) Value {
	data, structured := v.structured()
	switch {
	case structured:
		found := descend(data, path)
		return Value{Name: name, Text: layout{v.Plain}.readable(found), JSON: found.Raw, Found: found.Exists()}
	case path == "":
		return Value{Name: name, Text: v.Result, Found: true}
	case path == "title" && v.Plain:
		line, _, _ := strings.Cut(strings.TrimSpace(v.Result), "\n")
		return Value{Name: name, Text: OneLine(line, maxHeadline), Found: true}
	case path == "title":
		return Value{Name: name, Text: headline(v.Result), Found: true}
	}
	return Value{Name: name}
}

func (v *Vars) structured() (gjson.Result, bool) {
	if data := gjson.ParseBytes(v.Data); data.Type != gjson.Null {
		return data, true
	}
	text := strings.TrimSpace(v.Result)
	if (strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[")) && json.Valid([]byte(text)) {
		return gjson.Parse(text), true
	}
	return gjson.Result{}, false
}

// descend follows keys and indexes only; gjson's wildcards and modifiers are plain characters here.
func descend(node gjson.Result, path string) gjson.Result {
	if path == "" {
		return node
	}
	for key := range strings.SplitSeq(path, ".") {
		if node.Type != gjson.JSON {
			return gjson.Result{}
		}
		node = node.Get(gjson.Escape(key))
	}
	return node
}

// scalar keeps a number as it was written, and gives an object or a list as JSON.
func scalar(node gjson.Result) string {
	switch node.Type {
	case gjson.Null:
		return ""
	case gjson.String:
		return node.Str
	default:
		return node.Raw
	}
}

func (v *Vars) clock(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.In(cmp.Or(v.Location, time.UTC)).Format(time.DateTime)
}

// day counts on the calendar, not in hours, so that a day of 23 or 25 hours is still one day.
func (v *Vars) day(offset int) string {
	if v.ScheduledAt.IsZero() {
		return ""
	}
	year, month, day := v.ScheduledAt.In(cmp.Or(v.Location, time.UTC)).Date()
	return time.Date(year, month, day+offset, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
}
