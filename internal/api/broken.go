package api

import "belfry/internal/i18n"

// BrokenSchedule is a schedule that a change would keep from running.
type BrokenSchedule struct {
	ID     string
	Name   string
	Reason i18n.Text
}
