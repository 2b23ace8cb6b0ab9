package flow

import (
	"encoding/json"
	"regexp"

	"github.com/tidwall/gjson"

	"belfry/internal/flow/plan"
)

// maxFields is how many of an output's variables the editor is offered.
const maxFields = 40

// plainKey is a name that a template and an expression can both write after a dot.
var plainKey = regexp.MustCompile(`^[\pL_][\pL\pN_]*$`)

// fieldsOf lists the variables that a step's output offers, the shallowest first. A list is represented by its first item.
func fieldsOf(step *plan.Node, output json.RawMessage) []string {
	type place struct {
		path  string
		value gjson.Result
	}
	root := place{"steps." + step.Key, gjson.ParseBytes(output)}
	if step.Action.ForEach != nil {
		root = place{"item", root.value.Get("0")}
	}

	var fields []string
	for queue := []place{root}; len(queue) > 0 && len(fields) < maxFields; queue = queue[1:] {
		at := queue[0]
		isNames := step.Action.SQL != nil && at.path == root.path+".columns"
		if !at.value.Exists() || isNames {
			continue
		}
		if at.path != root.path && !at.value.IsObject() {
			fields = append(fields, at.path)
		}
		if at.value.IsArray() {
			queue = append(queue, place{at.path + "[0]", at.value.Get("0")})
		}
		if at.value.IsObject() {
			at.value.ForEach(func(key, value gjson.Result) bool {
				if plainKey.MatchString(key.Str) {
					queue = append(queue, place{at.path + "." + key.Str, value})
				}
				return true
			})
		}
	}
	return fields
}
