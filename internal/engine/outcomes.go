package engine

import (
	"slices"
	"time"

	"belfry/ent/schedule"
)

const (
	// holdFor is how long the end of a handler's run may stay unrecorded while other runs wait for workers.
	// Storing an end costs twice what a start does, so a burst starts all its runs first.
	holdFor = 3 * time.Second
	// heldBatch is how many of those one transaction stores, since a tick waits behind it.
	heldBatch = 200
)

// outcomes holds the attempts that have ended and are not yet stored.
type outcomes struct {
	// prompt go with the next transaction, which comes at most gatherFor after promptSince.
	prompt      []*ticket
	promptSince time.Time
	// held are the oldest first, and counted by schedule.
	held       []*ticket
	bySchedule map[string]int
}

func (o *outcomes) count() int { return len(o.prompt) + len(o.held) }

// add takes in an outcome. crowded says that runs wait for workers.
func (o *outcomes) add(t *ticket, crowded bool, now time.Time) {
	t.endedAt = now
	if crowded && t.outcome.ending != nil && t.schedule.TargetKind == schedule.TargetKindHANDLER {
		o.held = append(o.held, t)
		o.bySchedule[t.schedule.ID]++
	} else if o.prompt = append(o.prompt, t); len(o.prompt) == 1 {
		o.promptSince = now
	}
}

// take returns what is to be stored now, with the claims of picked. rushing says that more claims are about to follow.
func (o *outcomes) take(picked []*ticket, rushing, idle bool, now time.Time) (ended []*ticket) {
	n := 0
	for n < min(len(o.held), heldBatch) && (!rushing || now.Sub(o.held[n].endedAt) >= holdFor) {
		n++
	}
	ended, o.held = o.held[:n:n], o.held[n:]
	// A claim must see that its schedule's last run has ended, or its overlap policy would apply.
	needed := map[string]bool{}
	for _, t := range picked {
		if o.bySchedule[t.schedule.ID] > 0 {
			needed[t.schedule.ID] = true
		}
	}
	if len(needed) > 0 {
		o.held = slices.DeleteFunc(o.held, func(t *ticket) bool {
			if needed[t.schedule.ID] {
				ended = append(ended, t)
			}
			return needed[t.schedule.ID]
		})
	}
	for _, t := range ended {
		if o.bySchedule[t.schedule.ID]--; o.bySchedule[t.schedule.ID] == 0 {
			delete(o.bySchedule, t.schedule.ID)
		}
	}
	if len(o.held) == 0 {
		o.held = nil
	}
	if len(picked)+len(ended) > 0 || idle || now.Sub(o.promptSince) >= gatherFor {
		ended, o.prompt = append(ended, o.prompt...), nil
	}
	return ended
}
