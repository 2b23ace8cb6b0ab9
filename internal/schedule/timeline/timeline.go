// Package timeline lays schedules out in time: as rows, as a calendar, and as the load that they make together.
package timeline

import (
	"cmp"
	"context"
	"slices"
	"time"

	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/schedule"
	"belfry/internal/schedule/timeline/axis"
)

const (
	maxRows       = 100
	calendarRows  = 200
	entriesInCell = 4
)

// Service reads with the viewer's rights.
type Service struct {
	DB        *db.DB
	Schedules *schedule.Service
}

func window(in api.TimelineWindowInput, now time.Time) (axis.Window, error) {
	return axis.NewWindow(string(in.Zoom), api.Or(in.Date, ""), in.TimeZone, now)
}

// rows returns a page of schedules with their marks on an axis.
func (s *Service) rows(
	ctx context.Context, slots axis.Axis, filter *api.ScheduleFilter, order *api.ScheduleOrder, first int, after *string,
) (*api.TimelineGantt, error) {
	page, err := s.Schedules.Page(ctx, &first, after, filter, order)
	if err != nil {
		return nil, err
	}
	now := time.Now()
	past, err := s.past(ctx, page.Nodes, slots, now)
	if err != nil {
		return nil, err
	}
	gantt := &api.TimelineGantt{Start: slots.Start(), End: slots.End(), PageInfo: page.PageInfo}
	for _, row := range page.Nodes {
		marks := append(past[row.ID], s.coming(row, slots, now)...)
		slices.SortStableFunc(marks, func(a, b *api.TimelineMark) int { return a.Start.Compare(b.Start) })
		gantt.Rows = append(gantt.Rows, &api.TimelineRow{Schedule: row, Marks: marks})
	}
	gantt.TotalCount, err = page.TotalCount(ctx)
	return gantt, err
}

// Gantt returns a page of schedules, each with its runs and coming ticks in a window.
func (s *Service) Gantt(
	ctx context.Context, in api.TimelineWindowInput, filter *api.ScheduleFilter, order *api.ScheduleOrder, first int, after *string,
) (*api.TimelineGantt, error) {
	if first > maxRows {
		return nil, apperr.Limit("first", "a timeline has at most %d rows", maxRows)
	}
	w, err := window(in, time.Now())
	if err != nil {
		return nil, err
	}
	return s.rows(ctx, w.Slots(), filter, order, first, after)
}

// Calendar sorts the marks of the first schedules into hours or days.
func (s *Service) Calendar(ctx context.Context, in api.TimelineWindowInput, filter *api.ScheduleFilter) (*api.TimelineCalendar, error) {
	w, err := window(in, time.Now())
	if err != nil {
		return nil, err
	}
	cells := w.Cells()
	gantt, err := s.rows(ctx, cells, filter, nil, calendarRows, nil)
	if err != nil {
		return nil, err
	}
	calendar := &api.TimelineCalendar{ShownCount: len(gantt.Rows), TotalCount: gantt.TotalCount}
	for i := range cells.Len() {
		calendar.Cells = append(calendar.Cells, &api.TimelineCell{Start: cells[i], End: cells[i+1]})
	}
	for _, row := range gantt.Rows {
		for _, mark := range row.Marks {
			cell := calendar.Cells[cells.Index(mark.Start)]
			cell.Entries = append(cell.Entries, &api.TimelineEntry{ScheduleID: row.Schedule.ID, ScheduleName: row.Schedule.Name, Mark: mark})
		}
	}
	for _, cell := range calendar.Cells {
		slices.SortStableFunc(cell.Entries, func(a, b *api.TimelineEntry) int { return cmp.Compare(weight(b.Mark), weight(a.Mark)) })
		if in.Zoom != api.TimelineZoomDay {
			cell.More = max(0, len(cell.Entries)-entriesInCell)
		}
		cell.Entries = cell.Entries[:len(cell.Entries)-cell.More]
		slices.SortStableFunc(cell.Entries, func(a, b *api.TimelineEntry) int { return a.Mark.Start.Compare(b.Mark.Start) })
	}
	return calendar, nil
}

// weight is how much a mark matters when a cell has no room for all.
func weight(m *api.TimelineMark) int {
	urgent := []api.TimelineMarkKind{api.TimelineMarkKindNext, api.TimelineMarkKindDue, api.TimelineMarkKindRunning}
	if m.Failed > 0 || m.Alarms > 0 {
		return len(urgent)
	}
	return slices.Index(urgent, m.Kind)
}
