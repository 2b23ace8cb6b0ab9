package queue

import (
	"context"
	"slices"
	"strings"

	"github.com/samber/lo"

	"belfry/ent"
	"belfry/ent/executionlog"
	"belfry/internal/markup"
)

const (
	maxLastLines = 10
	// maxLastBytes bounds those lines together.
	maxLastBytes = 4000
)

// lastLines returns the end of an execution's log, with both streams in the order in which they arrived. Its runner has masked the secrets.
func lastLines(ctx context.Context, c *ent.Client, executionID string) (string, error) {
	// A piece may be as small as one line, or a part of one.
	pieces, err := c.ExecutionLog.Query().Where(executionlog.ExecutionID(executionID)).
		Order(ent.Desc(executionlog.FieldSeq)).Limit(4 * maxLastLines).Select(executionlog.FieldText).Strings(ctx)
	slices.Reverse(pieces)
	return tail(strings.Join(pieces, "")), err
}

// tail returns the last lines of a log that are not blank. It cuts no line, since a flow could not mask half a secret.
func tail(log string) string {
	lines := strings.FieldsFunc(markup.WithoutColours(log), func(r rune) bool { return r == '\n' || r == '\r' })
	lines = lo.Filter(lines, func(line string, _ int) bool { return strings.TrimSpace(line) != "" })
	var kept []string
	room := maxLastBytes
	for _, line := range slices.Backward(lo.Subset(lines, -maxLastLines, maxLastLines)) {
		if len(line) > room {
			line = "…"
		}
		room -= len(line)
		kept = append(kept, line)
	}
	slices.Reverse(kept)
	return strings.Join(kept, "\n")
}
