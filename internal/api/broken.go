package api

// BrokenSchedule is a schedule that a change would keep from running.
type BrokenSchedule struct {
	ID     string `json:"id"`
	Name   string `json:"name"`
	Reason string `json:"reason"`
}
