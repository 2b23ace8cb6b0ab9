package run

import (
	"encoding/json"
	"regexp"

	"github.com/samber/lo"
	"github.com/tidwall/gjson"

	"belfry/ent"
	"belfry/internal/apperr"
)

// The limits of a schedule's parameters, and of one row of an audience.
const (
	maxParameters     = 100
	maxParametersSize = 64 << 10
)

// GivenBy is the parameter that names who gave a run its parameters: a user who is neither the owner nor an admin, or a limited API token.
// No other name starts so.
const GivenBy = "@givenBy"

var parameterName = regexp.MustCompile(`^[\pL_][\pL\pN_]{0,99}$`)

// CheckParameters refuses what is no object of names and plain values. It returns nil for none.
func CheckParameters(field string, given json.RawMessage) (json.RawMessage, error) {
	object := gjson.ParseBytes(given)
	switch {
	case object.Type == gjson.Null:
		return nil, nil
	case !object.IsObject():
		return nil, apperr.Invalid(field, "must be an object of names and values")
	case len(given) > maxParametersSize || len(object.Map()) > maxParameters:
		return nil, apperr.Limit(field, "there may be %d parameters, of %d KiB in all", maxParameters, maxParametersSize>>10)
	case len(object.Map()) == 0:
		return nil, nil
	}
	for name, value := range object.ForEach {
		if !parameterName.MatchString(name.Str) {
			return nil, apperr.Invalid(field, "%.60q is no name for a parameter; use letters, digits and _", name.Str)
		} else if value.Type == gjson.JSON {
			return nil, apperr.Invalid(field, "%s must be text, a number, true or false", name.Str)
		}
	}
	return given, nil
}

// refuseUnknown keeps a misspelt name from running the report with the stored value. A query's columns are not known yet.
func refuseUnknown(s *ent.Schedule, given json.RawMessage) error {
	for name := range gjson.ParseBytes(given).Map() {
		if s.AudienceQuery == "" && !gjson.GetBytes(s.Parameters, name).Exists() && len(gjson.GetBytes(s.AudienceRows, "#."+name).Array()) == 0 {
			return apperr.Invalid("parameters", "the schedule has no parameter named %s", name)
		}
	}
	return nil
}

func hasAll(had, wanted json.RawMessage) bool {
	values := gjson.ParseBytes(had).Map()
	return lo.EveryBy(lo.Entries(gjson.ParseBytes(wanted).Map()), func(e lo.Entry[string, gjson.Result]) bool { return values[e.Key].String() == e.Value.String() })
}
