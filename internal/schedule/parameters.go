package schedule

import (
	"slices"

	"github.com/tidwall/gjson"

	"belfry/ent"
	"belfry/internal/target/uses"
)

// MissingParameter is a parameter that a schedule reads and has no value for.
type MissingParameter struct {
	Name string
	// Row is the first row of the audience that lacks it, from 1. It is 0 if the schedule has no such rows.
	Row int
}

// MissingParameters checks a schedule against all that it uses. The columns of an audience's query show only when it runs.
func MissingParameters(row *ent.Schedule, all uses.List) []MissingParameter {
	names := all.Parameters()
	if len(names) == 0 || row.AudienceQuery != "" {
		return nil
	}
	var missing []MissingParameter
	rows := gjson.ParseBytes(row.AudienceRows).Array()
	for _, name := range names {
		member := gjson.Escape(name)
		lacking := slices.IndexFunc(rows, func(r gjson.Result) bool { return !r.Get(member).Exists() })
		inEveryRow := len(rows) > 0 && lacking < 0
		if !inEveryRow && !gjson.GetBytes(row.Parameters, member).Exists() {
			missing = append(missing, MissingParameter{Name: name, Row: lacking + 1})
		}
	}
	return missing
}
