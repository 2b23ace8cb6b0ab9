package i18n

import (
	"context"
	"errors"
	"strings"
)

// Worded is an error whose message is a Text. Its Error method gives that Text in English.
type Worded interface {
	error
	Text() Text
}

// Of returns the message of an error. The sentence of a Worded error is kept, also when others have wrapped it in words
// of their own, which stay plain.
func Of(err error) Text {
	if err == nil {
		return ""
	}
	message := err.Error()
	if worded, ok := errors.AsType[Worded](err); ok {
		if before, after, found := strings.Cut(message, worded.Error()); found {
			return joined([]any{storable(before), worded.Text().decode(), storable(after)})
		}
	}
	// Go's own words for a timeout say nothing to a reader.
	if before, after, found := strings.Cut(message, context.DeadlineExceeded.Error()); found {
		return Say("%s%s%s", before, Say("no answer came in time"), after)
	}
	return Plain(message)
}

// Errorf is fmt.Errorf for an error that people read. It wraps the errors that the format names with %w.
func Errorf(format string, values ...any) error {
	made := &wordedError{text: Say(format, values...)}
	if !strings.Contains(format, "%w") {
		return made
	}
	for _, value := range values {
		if cause, ok := value.(error); ok {
			made.causes = append(made.causes, cause)
		}
	}
	return made
}

type wordedError struct {
	text   Text
	causes []error
}

func (e *wordedError) Error() string   { return e.text.String() }
func (e *wordedError) Text() Text      { return e.text }
func (e *wordedError) Unwrap() []error { return e.causes }
