// Package scalar reads and writes the API's custom scalars.
package scalar

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"math"
	"strconv"
	"time"

	"github.com/99designs/gqlgen/graphql"

	"belfry/internal/apperr"
)

// MarshalTime writes RFC 3339 in UTC, always with milliseconds at least.
func MarshalTime(t time.Time) graphql.Marshaler {
	layout := `"2006-01-02T15:04:05.000Z"`
	if t.Nanosecond()%int(time.Millisecond) >= int(time.Microsecond) {
		layout = `"2006-01-02T15:04:05.000000Z"`
	}
	return graphql.WriterFunc(func(w io.Writer) { _, _ = io.WriteString(w, t.UTC().Format(layout)) })
}

// UnmarshalTime reads RFC 3339.
func UnmarshalTime(v any) (time.Time, error) {
	text, _ := v.(string)
	t, err := time.Parse(time.RFC3339Nano, text)
	if year := t.UTC().Year(); err != nil || year < 1 || year > 9999 {
		return t, apperr.Invalid("", "must be an RFC 3339 time with its zone, such as 2027-03-01T09:00:00Z")
	}
	return t.UTC(), nil
}

// MarshalMilliseconds writes a whole number.
func MarshalMilliseconds(d time.Duration) graphql.Marshaler {
	return graphql.MarshalInt64(d.Milliseconds())
}

// UnmarshalMilliseconds reads a whole number, up to the 292 years that a duration holds.
func UnmarshalMilliseconds(v any) (time.Duration, error) {
	var n float64
	err := errors.ErrUnsupported
	switch number := v.(type) {
	case json.Number:
		n, err = strconv.ParseFloat(string(number), 64)
	case int, int64, float64:
		n, err = graphql.UnmarshalFloat(number)
	}
	if err != nil || n != math.Trunc(n) {
		return 0, apperr.Invalid("", "must be a whole number of milliseconds")
	}
	if math.Abs(n) > float64(math.MaxInt64/time.Millisecond) {
		return 0, apperr.Invalid("", "must not be longer than 292 years")
	}
	return time.Duration(n) * time.Millisecond, nil
}

// MarshalJSON writes the value as it is.
func MarshalJSON(value json.RawMessage) graphql.Marshaler {
	if len(value) == 0 {
		return graphql.Null
	}
	return graphql.WriterFunc(func(w io.Writer) { _, _ = w.Write(value) })
}

// UnmarshalJSON takes any value.
func UnmarshalJSON(v any) (json.RawMessage, error) {
	encoded, err := json.Marshal(v)
	return encoded, cmp.Or(apperr.Nesting("", encoded), err)
}
