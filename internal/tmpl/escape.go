package tmpl

import (
	"encoding/json"
	"html"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// RenderURL fills an address. Values are percent-encoded, so none adds a segment or a parameter.
func RenderURL(template string, v *Vars) string {
	return Expand(template, v, func(_ string, value Value) string {
		return strings.ReplaceAll(url.QueryEscape(value.Text), "+", "%20")
	})
}

// RenderJSON fills a JSON document. Between quotes a value is escaped;
// elsewhere it becomes one JSON value, null when it is missing.
func RenderJSON(template string, v *Vars) string {
	inString := false
	return Expand(template, v, func(before string, value Value) string {
		for i := 0; i < len(before); i++ {
			switch before[i] {
			case '\\':
				i++
			case '"':
				inString = !inString
			}
		}
		quoted, _ := json.Marshal(value.Text) // a string always encodes
		switch {
		case inString:
			return string(quoted[1 : len(quoted)-1])
		case !value.Found:
			return "null"
		case value.JSON != "":
			return value.JSON
		}
		return string(quoted)
	})
}

var backticks = regexp.MustCompile("`+")

// RenderMarkdown fills Markdown. In code a value stays as it is; elsewhere write gives its Markdown.
func RenderMarkdown(template string, v *Vars, write func(Value) string) string {
	// fence is the run of backticks that opened the code in which the template now stands.
	var fence string
	return Expand(template, v, func(before string, value Value) string {
		for _, ticks := range backticks.FindAllString(before, -1) {
			switch fence {
			case "":
				fence = ticks
			case ticks:
				fence = ""
			}
		}
		if fence != "" {
			return strings.ReplaceAll(value.Text, fence, strings.Repeat("'", len(fence)))
		}
		return write(value)
	})
}

// Native returns the value as nil, a bool, an int64, a float64 or a string.
func (v Value) Native() any {
	if v.Found && v.JSON == "" {
		return v.Text
	}
	switch node := gjson.Parse(v.JSON); node.Type {
	case gjson.Null:
		return nil
	case gjson.True, gjson.False:
		return node.Bool()
	case gjson.Number:
		if n, err := strconv.ParseInt(node.Raw, 10, 64); err == nil {
			return n
		}
		return node.Num
	default:
		return scalar(node)
	}
}

// RenderBody fills a request's body, with each value escaped for the content type.
func RenderBody(template, contentType string, v *Vars) string {
	switch kind := strings.ToLower(contentType); {
	case strings.Contains(kind, "json"):
		return RenderJSON(template, v)
	case strings.Contains(kind, "x-www-form-urlencoded"):
		return RenderURL(template, v)
	case strings.Contains(kind, "xml"), strings.Contains(kind, "html"):
		return Expand(template, v, func(_ string, value Value) string { return html.EscapeString(value.Text) })
	default:
		return Render(template, v)
	}
}
