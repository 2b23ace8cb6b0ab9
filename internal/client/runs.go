package client

import (
	"context"
	"time"

	"belfry/internal/apperr"
)

// RunSummary is a run as a list shows it.
type RunSummary struct {
	ID       string `json:"id"`
	Schedule struct {
		ID   string `json:"id"`
		Name string `json:"name"`
	} `json:"schedule"`
	Status      string     `json:"status"`
	TriggeredBy string     `json:"triggeredBy"`
	ScheduledAt time.Time  `json:"scheduledAt"`
	StartedAt   *time.Time `json:"startedAt"`
	FinishedAt  *time.Time `json:"finishedAt"`
	Attempts    int        `json:"attempts"`
	Reason      *Reason    `json:"reason"`
}

// Reason says why a run failed, waits or did not run.
type Reason struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

// Run is a run with what it made.
type Run struct {
	RunSummary
	Result *string `json:"result"`
	Usage  *struct {
		InputTokens  int     `json:"inputTokens"`
		OutputTokens int     `json:"outputTokens"`
		Cost         float64 `json:"cost"`
	} `json:"usage"`
	Deliveries []struct {
		Destination string  `json:"destination"`
		Status      string  `json:"status"`
		Error       *string `json:"error"`
	} `json:"deliveries"`
}

const (
	summaryFields = `id schedule { id name } status triggeredBy scheduledAt startedAt finishedAt attempts reason { code message }`
	runFields     = `{ ` + summaryFields + ` result usage { inputTokens outputTokens cost } deliveries { destination status error } }`
)

// Runs lists the runs that have come due, newest first: of one schedule unless that is empty, and
// with one of the statuses unless there are none. limit and progress are List's.
func Runs(ctx context.Context, api API, schedule string, statuses []string, limit int, progress func(int)) ([]RunSummary, error) {
	return Search(ctx, api, schedule, Vars{"statuses": statuses}, limit, progress)
}

// Search is Runs with any RunFilter.
func Search(ctx context.Context, api API, schedule string, filter Vars, limit int, progress func(int)) ([]RunSummary, error) {
	filter["due"] = true
	if schedule != "" {
		s, err := FindSchedule(ctx, api, schedule)
		if err != nil {
			return nil, err
		}
		filter["scheduleId"] = s.ID
	}
	return List[RunSummary](ctx, api, `query($first: Int, $after: Cursor, $filter: RunFilter) {
		runs(first: $first, after: $after, filter: $filter) { nodes { `+summaryFields+` } pageInfo { hasNextPage endCursor } }
	}`, Vars{"filter": filter}, limit, progress)
}

// GetRun returns a run by its id.
func GetRun(ctx context.Context, api API, id string) (*Run, error) {
	run, err := Get[*Run](ctx, api, `query($id: ID!) { run(id: $id) `+runFields+` }`, Vars{"id": id})
	if err == nil && run == nil {
		err = apperr.NotFound("run " + id)
	}
	return run, err
}

// RunNow starts a schedule.
func RunNow(ctx context.Context, api API, schedule string) (*Run, error) {
	s, err := FindSchedule(ctx, api, schedule)
	if err != nil {
		return nil, err
	}
	return Get[*Run](ctx, api, `mutation($id: ID!) { runNow(scheduleId: $id) `+runFields+` }`, Vars{"id": s.ID})
}

// Poll calls look, at first quickly and then once a second, until it is done or fails or ctx ends.
func Poll(ctx context.Context, look func() (done bool, err error)) error {
	for pause := 25 * time.Millisecond; ; pause = min(2*pause, time.Second) {
		if done, err := look(); done || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
}
