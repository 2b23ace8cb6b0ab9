package run

import (
	"encoding/json"
	"regexp"

	"github.com/tidwall/gjson"

	"belfry/ent"
	"belfry/internal/apperr"
)

// The limits of a schedule's parameters, and of one row of an audience.
const (
	maxParameters     = 100
	maxParametersSize = 64 << 10
)

// GivenBy is a hidden parameter. It names who gave a run its parameters, if that was a limited API token or a user
// who is neither the owner nor an admin. No ordinary parameter can start with an @.
const GivenBy = "@givenBy"

var parameterName = regexp.MustCompile(`^[\pL_][\pL\pN_]{0,99}$`)

// CheckParameters refuses anything but an object of names and plain values. It returns nil if there are no parameters.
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
		}
		if value.Type == gjson.JSON {
			return nil, apperr.Invalid(field, "%s must be text, a number, true or false", name.Str)
		}
	}
	return given, nil
}

// refuseUnknown refuses a parameter that the schedule does not have. With a misspelt name, the run would silently use
// the stored value. If the audience comes from a query, its columns are not known yet, so any name passes.
func refuseUnknown(s *ent.Schedule, given json.RawMessage) error {
	if s.AudienceQuery != "" {
		return nil
	}
	for name := range gjson.ParseBytes(given).Map() {
		inParameters := gjson.GetBytes(s.Parameters, name).Exists()
		inAudience := len(gjson.GetBytes(s.AudienceRows, "#."+name).Array()) > 0
		if !inParameters && !inAudience {
			return apperr.Invalid("parameters", "the schedule has no parameter named %s", name)
		}
	}
	return nil
}

// hasAll reports whether had has every wanted parameter, with the same value.
func hasAll(had, wanted json.RawMessage) bool {
	values := gjson.ParseBytes(had).Map()
	for name, value := range gjson.ParseBytes(wanted).Map() {
		if values[name].String() != value.String() {
			return false
		}
	}
	return true
}
