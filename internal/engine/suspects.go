package engine

import (
	"slices"
	"time"

	"belfry/ent"
)

// maxDeaths ends a run that keeps killing its process, unless MaxAttempts is set.
const maxDeaths = 5

// crowdShare is the part of a crowd of suspects that goes in one turn: a sixteenth.
const crowdShare = 16

// patience is how long suspects wait for the turn before theirs, by their number of deaths, so that
// one slow run does not hold up all others. A run with more deaths waits until that turn is over.
var patience = map[int]time.Duration{1: 10 * time.Second, 2: time.Minute, 3: 10 * time.Minute}

// deathsOf counts the attempts of a run that ended with their process, or with its lease. It is for a run that no attempt holds.
func deathsOf(r *ent.Run) int {
	ended := r.Attempts
	if r.Resuming && ended > 0 {
		ended-- // its last attempt is only parked
	}
	return ended - r.Retries
}

// suspects keeps apart the runs that were under way when a process died, since any of them may have killed it.
//
// They go in turns, those with the fewest deaths first. One death is most often no run's fault, so all
// such runs go together and at once. After a second they go one by one, or a crowd in small groups, and
// after a third always one by one. The innocent then end, and only the guilty run goes on dying.
type suspects struct {
	// waiting holds the suspects that are due, by their number of deaths.
	waiting map[int][]*ticket
	// trying holds those that have had their turn and have not ended, with their number of deaths.
	trying    map[*ticket]int
	turnBegan time.Time
}

func newSuspects() suspects {
	return suspects{waiting: map[int][]*ticket{}, trying: map[*ticket]int{}}
}

// add has a suspect wait for its turn. One whose claim failed comes a second time.
func (s *suspects) add(t *ticket) {
	s.forget(t)
	s.waiting[t.deaths] = append(s.waiting[t.deaths], t)
}

// forget is called when a suspect has left the engine.
func (s *suspects) forget(t *ticket) { delete(s.trying, t) }

// nextTurn returns the suspects that may start now.
func (s *suspects) nextTurn(now time.Time) []*ticket {
	if len(s.waiting) == 0 {
		return nil
	}
	deaths := s.fewestDeaths()
	if !s.mayStart(deaths, now) {
		return nil
	}
	line := s.waiting[deaths]
	size := turnSize(deaths, len(line))
	turn := slices.Clone(line[:size])
	s.waiting[deaths] = slices.Delete(line, 0, size)
	if len(s.waiting[deaths]) == 0 {
		delete(s.waiting, deaths)
	}
	for _, t := range turn {
		s.trying[t] = deaths
	}
	s.turnBegan = now
	return turn
}

func (s *suspects) fewestDeaths() int {
	fewest := 0
	for deaths := range s.waiting {
		if fewest == 0 || deaths < fewest {
			fewest = deaths
		}
	}
	return fewest
}

func (s *suspects) mayStart(deaths int, now time.Time) bool {
	limit, limited := patience[deaths]
	if limited && now.Sub(s.turnBegan) >= limit {
		return true
	}
	for _, others := range s.trying {
		if deaths > 1 || others > 1 {
			return false
		}
	}
	return true
}

func turnSize(deaths, waiting int) int {
	switch deaths {
	case 1:
		return waiting
	case 2:
		return max(1, waiting/crowdShare)
	default:
		return 1
	}
}

// takeAll empties the lines.
func (s *suspects) takeAll() []*ticket {
	var all []*ticket
	for _, line := range s.waiting {
		all = append(all, line...)
	}
	clear(s.waiting)
	return all
}
