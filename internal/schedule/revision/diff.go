package revision

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"belfry/internal/api"
)

// Plain turns an input of the API into the maps, lists and scalars that a client would send for it.
// Unlike encoding/json, it gives durations in milliseconds, and keeps a list that is empty but not nil.
func Plain(input any) any {
	value := reflect.Indirect(reflect.ValueOf(input))
	if !value.IsValid() || value.Kind() == reflect.Slice && value.IsNil() {
		return nil
	}
	switch v := value.Interface().(type) {
	case time.Duration:
		return v.Milliseconds()
	case time.Time:
		return v.UTC().Format(time.RFC3339Nano)
	case json.RawMessage:
		var decoded any
		decoder := json.NewDecoder(strings.NewReader(string(v)))
		decoder.UseNumber()
		_ = decoder.Decode(&decoded) // the API took it as JSON, and an empty one is null
		return decoded
	}
	switch value.Kind() {
	case reflect.Slice:
		items := make([]any, value.Len())
		for i := range items {
			items[i] = Plain(value.Index(i).Interface())
		}
		return items
	case reflect.Struct:
		fields := map[string]any{}
		for field, member := range value.Fields() {
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
				if plain := Plain(member.Interface()); plain != nil {
					fields[name] = plain
				}
			}
		}
		return fields
	default:
		return value.Interface()
	}
}

// Diff lists, by their dotted paths, the fields in which two results of Plain differ. Empty text counts as no value.
func Diff(before, after any) []*api.ScheduleVersionChange {
	was, is := map[string]string{}, map[string]string{}
	flatten(was, "", before)
	flatten(is, "", after)
	fields := slices.AppendSeq(slices.Collect(maps.Keys(was)), maps.Keys(is))
	slices.Sort(fields)
	var changes []*api.ScheduleVersionChange
	for _, field := range slices.Compact(fields) {
		if was[field] != is[field] {
			changes = append(changes, &api.ScheduleVersionChange{
				Field: strings.TrimPrefix(field, "."), Before: api.NilIfZero(was[field]), After: api.NilIfZero(is[field]),
			})
		}
	}
	return changes
}

func flatten(into map[string]string, path string, value any) {
	switch value := value.(type) {
	case nil:
	case map[string]any:
		for name, member := range value {
			flatten(into, path+"."+name, member)
		}
	case []any:
		// A list of words reads best as one value.
		var words []string
		for i, item := range value {
			if word, ok := item.(string); ok {
				words = append(words, word)
			} else {
				flatten(into, fmt.Sprint(path, ".", i), item)
			}
		}
		into[path] = strings.Join(words, ", ")
	default:
		into[path] = fmt.Sprint(value)
	}
}
