package client

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"belfry/internal/apperr"
)

// LogEntry is one thing that happened in a run.
type LogEntry struct {
	// Kind is run, step, stdout, stderr or result. Only the first two have a time.
	Kind string    `json:"kind"`
	At   time.Time `json:"at,omitzero"`
	Text string    `json:"text"`
}

// Log reads what happens in a run, each thing once.
type Log struct {
	API   API
	RunID string

	seen map[string]bool
	// printed counts the pieces read of each script's output.
	printed map[string]int
}

type runState struct {
	RunSummary
	Result         *string
	FailedAttempts []struct {
		Number  int
		EndedAt time.Time
		Reason  Reason
	}
	Steps []struct {
		Key, Name, Status, Error string
		Attempt                  int
		StartedAt                time.Time
		FinishedAt               *time.Time
	}
	Executions []struct{ ID string }
}

// Next returns what is new since the last call, and the run as it stands.
func (l *Log) Next(ctx context.Context) ([]LogEntry, *RunSummary, error) {
	run, err := Get[*runState](ctx, l.API, `query($id: ID!) { run(id: $id) { `+summaryFields+` result executions { id }
		failedAttempts { number endedAt reason { code message } } steps { key name status error attempt startedAt finishedAt } } }`, Vars{"id": l.RunID})
	if err != nil {
		return nil, nil, err
	}
	if run == nil {
		return nil, nil, apperr.NotFound("run " + l.RunID)
	}
	if l.seen == nil {
		l.seen, l.printed = map[string]bool{}, map[string]int{}
	}
	entries := l.progress(run)
	for _, execution := range run.Executions {
		output, err := l.output(ctx, execution.ID)
		if err != nil {
			return nil, nil, err
		}
		entries = append(entries, output...)
	}
	if run.FinishedAt != nil {
		// A script's result is its output, which has been shown.
		if run.Result != nil && (len(run.Executions) == 0 || len(run.Steps) > 1) {
			entries = append(entries, LogEntry{Kind: "result", Text: *run.Result})
		}
		entries = append(entries, LogEntry{"run", *run.FinishedAt, run.Outcome()})
	}
	return entries, &run.RunSummary, nil
}

// Outcome is the run's status in words, with its reason.
func (r *RunSummary) Outcome() string {
	if r.Reason == nil {
		return strings.ToLower(r.Status)
	}
	return strings.ToLower(r.Status) + ": " + r.Reason.Message
}

func (l *Log) progress(run *runState) []LogEntry {
	var entries []LogEntry
	add := func(key string, entry LogEntry) {
		key += "\n" + entry.Text
		if !l.seen[key] {
			l.seen[key] = true
			entries = append(entries, entry)
		}
	}
	if run.StartedAt != nil {
		add("", LogEntry{"run", *run.StartedAt, "started"})
	}
	for _, a := range run.FailedAttempts {
		add("", LogEntry{"run", a.EndedAt, fmt.Sprintf("attempt %d failed: %s", a.Number, a.Reason.Message)})
	}
	for _, s := range run.Steps {
		key := fmt.Sprint(s.Attempt, s.Key)
		add(key, LogEntry{"step", s.StartedAt, s.Name + " started"})
		if s.FinishedAt != nil {
			add(key, LogEntry{"step", *s.FinishedAt, strings.TrimSuffix(s.Name+" "+strings.ToLower(s.Status)+": "+s.Error, ": ")})
		}
	}
	if run.Status == "WAITING" {
		add("", LogEntry{"run", time.Now(), run.Outcome()})
	}
	slices.SortStableFunc(entries, func(a, b LogEntry) int { return a.At.Compare(b.At) })
	return entries
}

func (l *Log) output(ctx context.Context, executionID string) ([]LogEntry, error) {
	type execution struct {
		Log []struct {
			Seq    int
			Stderr bool
			Text   string
		}
	}
	var entries []LogEntry
	for {
		e, err := Get[execution](ctx, l.API, `query($id: ID!, $from: Int!) { execution(id: $id) { log(from: $from) { seq stderr text } } }`,
			Vars{"id": executionID, "from": l.printed[executionID]})
		if err != nil || len(e.Log) == 0 {
			return entries, err
		}
		for _, piece := range e.Log {
			entry := LogEntry{Kind: "stdout", Text: piece.Text}
			if piece.Stderr {
				entry.Kind = "stderr"
			}
			entries = append(entries, entry)
			l.printed[executionID] = piece.Seq + 1
		}
	}
}
