package run

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/samber/lo"
	"github.com/tidwall/gjson"

	"belfry/ent"
	"belfry/internal/apperr"
	"belfry/internal/plainjson"
	"belfry/internal/target"
)

// A parameter of Run now that is a column of the schedule's audience chooses the rows that have its value.

// givenNames is a hidden parameter. It lists the parameters that were given by hand, since a schedule's own
// parameter may have the name of a column too, and chooses nothing.
const givenNames = "@given"

// HasAudience reports whether a schedule makes one report for each row of a query or a list.
func HasAudience(s *ent.Schedule) bool { return s.AudienceQuery != "" || len(s.AudienceRows) > 0 }

// asChoice marks parameters as given by hand, if the schedule has an audience. It refuses those that match no row of a list.
func asChoice(s *ent.Schedule, given json.RawMessage) (json.RawMessage, error) {
	if given == nil || !HasAudience(s) {
		return given, nil
	}
	names := slices.Sorted(maps.Keys(gjson.ParseBytes(given).Map()))
	marked := target.Overlay(given, plainjson.Encode(map[string]string{givenNames: strings.Join(names, " ")}))
	_, err := Chosen(marked, gjson.ParseBytes(s.AudienceRows).Array())
	return marked, err
}

// Given names those of a run's parameters that were given by hand, if its schedule has an audience.
func Given(parameters json.RawMessage) []string {
	return strings.Fields(gjson.ParseBytes(parameters).Map()[givenNames].Str)
}

// Choosing names the given parameters that are columns of some of the rows.
func Choosing(parameters json.RawMessage, rows []gjson.Result) []string {
	return lo.Filter(Given(parameters), func(name string, _ int) bool {
		return slices.ContainsFunc(rows, func(row gjson.Result) bool { return row.Get(name).Exists() })
	})
}

// Chosen returns the rows that a run with these parameters is for. A choice that no row matches is an error.
func Chosen(parameters json.RawMessage, rows []gjson.Result) ([]gjson.Result, error) {
	columns := Choosing(parameters, rows)
	if len(columns) == 0 {
		return rows, nil
	}
	wanted := gjson.ParseBytes(parameters).Map()
	chosen := lo.Filter(rows, func(row gjson.Result, _ int) bool {
		return lo.EveryBy(columns, func(name string) bool { return row.Get(name).String() == wanted[name].String() })
	})
	if len(chosen) > 0 {
		return chosen, nil
	}
	conditions := lo.Map(columns, func(name string, _ int) string { return name + " = " + wanted[name].Raw })
	return nil, apperr.Invalid("parameters", "no row of the audience has %.200s", strings.Join(conditions, ", "))
}
