package revision

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"belfry/internal/api"
)

// Diff lists, by their dotted paths, the fields in which two results of api.Plain differ. Empty text counts as no value.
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
