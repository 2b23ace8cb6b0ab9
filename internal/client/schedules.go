package client

import (
	"context"
	"strings"
	"time"

	"belfry/internal/apperr"
	"belfry/internal/i18n"
)

// Schedule is what the command line and the MCP server show of a schedule.
type Schedule struct {
	ID          string `json:"id"`
	Name        string `json:"name"`
	Description string `json:"description"`
	Prompt      string `json:"prompt"`
	State       string `json:"state"`
	Source      string `json:"source"`
	// Summary is the trigger in words.
	Summary  string   `json:"summary"`
	TimeZone string   `json:"timeZone"`
	Tags     []string `json:"tags"`
	Target   struct {
		Kind string  `json:"kind"`
		ID   string  `json:"id"`
		Name *string `json:"name"`
	} `json:"target"`
	Problems []struct {
		Kind   string `json:"kind"`
		Reason string `json:"reason"`
	} `json:"problems"`
	NextRunAt *time.Time `json:"nextRunAt"`
	LastRun   *struct {
		ID          string    `json:"id"`
		Status      string    `json:"status"`
		ScheduledAt time.Time `json:"scheduledAt"`
	} `json:"lastRun"`
	RunCount     int `json:"runCount"`
	FailureCount int `json:"failureCount"`
}

const scheduleFields = `{ id name description prompt state source summary timeZone tags target { kind id name }
	problems { kind reason } nextRunAt lastRun { id status scheduledAt } runCount failureCount }`

// Schedules lists the schedules that match a ScheduleFilter, by name. limit and progress are List's.
func Schedules(ctx context.Context, api API, filter Vars, limit int, progress func(int)) ([]Schedule, error) {
	return List[Schedule](ctx, api, `query($first: Int, $after: Cursor, $filter: ScheduleFilter) {
		schedules(first: $first, after: $after, filter: $filter, order: NAME) { nodes `+scheduleFields+` pageInfo { hasNextPage endCursor } }
	}`, Vars{"filter": filter}, limit, progress)
}

// FindSchedule returns the schedule with that id, or the only one with that name. Letter case
// counts only where it tells two names apart.
func FindSchedule(ctx context.Context, api API, idOrName string) (*Schedule, error) {
	if strings.TrimSpace(idOrName) == "" {
		return nil, apperr.Invalid("schedule", "give its name or id")
	}
	byID, err := Get[*Schedule](ctx, api, `query($id: ID!) { schedule(id: $id) `+scheduleFields+` }`, Vars{"id": idOrName})
	if err != nil || byID != nil {
		return byID, err
	}
	candidates, err := List[struct{ ID, Name string }](ctx, api, `query($first: Int, $after: Cursor, $name: String) {
		schedules(first: $first, after: $after, filter: {search: $name}) { nodes { id name } pageInfo { hasNextPage endCursor } }
	}`, Vars{"name": idOrName}, 0, nil)
	if err != nil {
		return nil, err
	}
	var exact, folded []string
	for _, c := range candidates {
		if c.Name == idOrName {
			exact = append(exact, c.ID)
		} else if strings.EqualFold(c.Name, idOrName) {
			folded = append(folded, c.ID)
		}
	}
	ids := exact
	if len(ids) == 0 {
		ids = folded
	}
	switch len(ids) {
	case 0:
		return nil, &apperr.Error{Code: apperr.CodeNotFound, Message: i18n.Say(`schedule "%s" not found`, idOrName)}
	case 1:
		return FindSchedule(ctx, api, ids[0])
	default:
		return nil, apperr.Conflict("%d schedules are called %q; give an id, such as %s", len(ids), idOrName, strings.Join(ids[:min(len(ids), 5)], " or "))
	}
}

// CreateSchedule creates a schedule from a CreateScheduleInput.
func CreateSchedule(ctx context.Context, api API, input Vars) (*Schedule, error) {
	return Get[*Schedule](ctx, api, `mutation($input: CreateScheduleInput!) { createSchedule(input: $input) `+scheduleFields+` }`, Vars{"input": input})
}

// SetPaused pauses or resumes a schedule.
func SetPaused(ctx context.Context, api API, idOrName string, paused bool) (*Schedule, error) {
	s, err := FindSchedule(ctx, api, idOrName)
	if err != nil {
		return nil, err
	}
	mutation := "resumeSchedule"
	if paused {
		mutation = "pauseSchedule"
	}
	return Get[*Schedule](ctx, api, `mutation($id: ID!) { `+mutation+`(id: $id) `+scheduleFields+` }`, Vars{"id": s.ID})
}
