package tmpl

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"belfry/internal/plainjson"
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
	// Mark, when set, puts signs into the result and its fields, for people to read. It leaves result_raw as it is.
	Mark func(string) string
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
	// Values is an object with the values that a watch's condition has read.
	Values json.RawMessage
	// LastResult gives the result of the run before, and may be nil.
	LastResult func() string
	// Params is an object. Named finds the installation's variables, and may be nil.
	Params json.RawMessage
	Named  func(name string) (string, bool)
	// Secrets are set only for the one request that may have them.
	Secrets map[string]string
	// Missing, when set, hears of each parameter or variable that has no value.
	Missing func(path string)
	// Language, when set, is that in which dates are written for people.
	Language string

	// Steps holds the outputs of a flow's steps, by their keys. That of a skipped step is nil.
	Steps map[string]json.RawMessage
	// Extra holds more roots, such as a flow's item.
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
	"date":          func(v *Vars) string { return dayVariable{counter: "days_ago"}.text(v) },
	"yesterday":     func(v *Vars) string { return dayVariable{counter: "days_ago", n: 1}.text(v) },

	"last_result":      (*Vars).lastResult,
	"scheduled_at_utc": func(v *Vars) string { return (&Vars{}).clock(v.ScheduledAt) },
}

func (v *Vars) lastResult() string {
	if v.LastResult == nil {
		return ""
	}
	return v.LastResult()
}

// Lookup returns the value of a variable, given as a dot path.
func (v *Vars) Lookup(name string) Value {
	if get, ok := plainVariables[name]; ok && v.Extra[name] == nil {
		return Value{Name: name, Text: get(v), Found: true}
	}
	if day, ok := parseDay(name); ok && v.Extra[name] == nil {
		return Value{Name: name, Text: day.text(v), Found: true}
	}
	root, path, _ := strings.Cut(name, ".")
	value := v.below(root, path)
	value.Name = name
	if !value.Found && (root == "params" || root == "vars") && path != "" && v.Missing != nil {
		v.Missing(name)
	}
	return value
}

func (v *Vars) below(root, path string) (value Value) {
	document := v.Extra[root]
	switch root {
	case "result":
		return v.result(root, path)
	case "event":
		document = v.Event
	case "params":
		document = v.Params
	case "values":
		document = v.Values
	case "steps":
		document, path = v.step(path)
	case "secrets":
		value.Text, value.Found = v.Secrets[path]
		return value
	case "vars":
		if v.Named != nil {
			value.Text, value.Found = v.Named(path)
		}
		// What is written as a number is one, unless that would change it, as it would 007 or 1.50.
		number, err := strconv.ParseFloat(value.Text, 64)
		if err == nil && strconv.FormatFloat(number, 'f', -1, 64) == value.Text && gjson.Valid(value.Text) {
			value.JSON = value.Text
		}
		return value
	}
	found := pick(document, path)
	value = Value{Text: scalar(found), JSON: found.Raw, Found: found.Exists()}
	if root == "news" {
		value.Text = layout{plain: true}.readable(found)
	}
	return value
}

// step returns the output that a path below "steps" leads into, and the rest of the path.
func (v *Vars) step(path string) (output json.RawMessage, rest string) {
	if path == "" && v.Steps != nil {
		return v.allSteps(), ""
	}
	key, rest, _ := strings.Cut(path, ".")
	output, known := v.Steps[key]
	if known && output == nil {
		output = json.RawMessage("null")
	}
	return output, rest
}

func (v *Vars) allSteps() json.RawMessage {
	return plainjson.Encode(v.Steps)
}

// Date writes a day as a language does; English, and no language, as 2027-01-31.
func Date(day time.Time, language string) string {
	return day.Format(cmp.Or(map[string]string{"de": "02.01.2006", "ko": "2006년 1월 2일"}[language], time.DateOnly))
}

func (v *Vars) result(name, path string) Value {
	data, structured := v.structured()
	switch {
	case structured:
		found := descend(data, path)
		return Value{Name: name, Text: v.marked(layout{v.Plain}.readable(found)), JSON: found.Raw, Found: found.Exists()}
	case path == "":
		return Value{Name: name, Text: v.marked(v.Result), Found: true}
	case path == "title" && v.Plain:
		line, _, _ := strings.Cut(strings.TrimSpace(v.marked(v.Result)), "\n")
		return Value{Name: name, Text: OneLine(line, maxHeadline), Found: true}
	case path == "title":
		return Value{Name: name, Text: headline(v.marked(v.Result)), Found: true}
	}
	return Value{Name: name}
}

func (v *Vars) marked(text string) string {
	if v.Mark == nil {
		return text
	}
	return v.Mark(text)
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

// pick is descend for a document that may be large: it copies only what it finds.
func pick(document json.RawMessage, path string) gjson.Result {
	document = bytes.TrimSpace(document)
	nests := bytes.HasPrefix(document, []byte("{")) || bytes.HasPrefix(document, []byte("["))
	if path == "" || !nests {
		return descend(gjson.ParseBytes(document), path)
	}
	keys := strings.Split(path, ".")
	for i, key := range keys {
		keys[i] = gjson.Escape(key)
	}
	return gjson.GetBytes(document, strings.Join(keys, "."))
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
	t = t.In(cmp.Or(v.Location, time.UTC))
	return Date(t, v.Language) + " " + t.Format(time.TimeOnly)
}
