package engine

import (
	"container/heap"
	"time"
)

// lanes shares the workers. A free one goes to the owner who has the fewest, and there to the
// destination that has the fewest. The last tenth is kept for destinations that have few, and half of
// that for owners who have few, so that neither a host that hangs nor one owner's burst stops the rest.
type lanes struct {
	workers int
	// held counts the tickets in the dispatcher; waiting, those that are due and have no worker.
	running, held, waiting int
	// away counts the attempts that go on without a worker.
	away   int
	owners map[string]*share
	ready  byNeed[*share]
}

// share is the lanes of one owner.
type share struct {
	need
	owner string
	lanes map[string]*lane
	ready byNeed[*lane]
}

// A lane is the runs of one owner to one destination.
type lane struct {
	need
	share *share
	queue []*ticket
	// held counts its tickets, due or not; finished, its attempts since the last review.
	held, finished int
}

func newLanes(workers int) lanes { return lanes{workers: workers, owners: map[string]*share{}} }

func (ls *lanes) hold(t *ticket) {
	s := ls.owners[t.schedule.OwnerID]
	if s == nil {
		s = &share{owner: t.schedule.OwnerID, lanes: map[string]*lane{}}
		ls.owners[s.owner] = s
	}
	if s.lanes[t.destination] == nil {
		s.lanes[t.destination] = &lane{share: s}
	}
	t.lane = s.lanes[t.destination]
	t.freed = false
	t.lane.held++
	ls.held++
}

// drop forgets a ticket that is in no queue and has no worker.
func (ls *lanes) drop(t *ticket) {
	ls.held--
	s := t.lane.share
	t.lane.held--
	if t.lane.held == 0 {
		delete(s.lanes, t.destination)
	}
	if len(s.lanes) == 0 {
		delete(ls.owners, s.owner)
	}
}

func (ls *lanes) enqueue(t *ticket, now time.Time) {
	t.readyAt = now
	t.lane.queue = append(t.lane.queue, t)
	ls.waiting++
	ls.rank(t.lane)
}

// rank puts a lane and its share in their places, after a change to its queue or its workers.
func (ls *lanes) rank(l *lane) {
	s := l.share
	if len(l.queue) > 0 {
		l.due = l.queue[0].due()
	}
	s.ready.set(l, len(l.queue) > 0)
	if len(s.ready) > 0 {
		s.due = s.ready[0].due
	}
	ls.ready.set(s, len(s.ready) > 0)
}

// pick gives workers to up to n tickets.
func (ls *lanes) pick(n int) []*ticket {
	var picked []*ticket
	var passed []*share
	for len(picked) < n && len(ls.ready) > 0 && ls.running < ls.workers {
		s := ls.ready[0]
		l := s.ready[0]
		if !ls.admits(l) {
			ls.ready.set(s, false)
			passed = append(passed, s)
			continue
		}
		picked = append(picked, l.queue[0])
		l.queue[0] = nil // so that the array does not keep the ticket alive
		l.queue = l.queue[1:]
		ls.waiting--
		ls.count(l, 1)
	}
	for _, s := range passed {
		ls.ready.set(s, true)
	}
	return picked
}

// admits reports whether a lane may have one more worker. It keeps the reserves that the comment on lanes describes.
func (ls *lanes) admits(l *lane) bool {
	free := ls.workers - ls.running
	if free > ls.workers/10 {
		return true
	}
	if l.share.running >= free {
		free -= ls.workers / 20
	}
	return l.running < free
}

func (ls *lanes) count(l *lane, workers int) {
	l.running += workers
	l.share.running += workers
	ls.running += workers
	ls.rank(l)
}

// release frees a ticket's worker, and forgets it.
func (ls *lanes) release(t *ticket) {
	if t.away {
		t.away = false
		ls.away--
	}
	if t.freed {
		return
	}
	t.freed = true
	t.lane.finished++
	ls.count(t.lane, -1)
	ls.drop(t)
}

// lend frees the worker of an attempt that goes on.
func (ls *lanes) lend(t *ticket) {
	if !t.freed {
		ls.release(t)
		t.away = true
		ls.away++
	}
}

// shed removes from each queue the tickets for which leave is true, behind the first `keep` of their owner.
func (ls *lanes) shed(keep int, leave func(l *lane, t *ticket) bool) []*ticket {
	var shed []*ticket
	for _, s := range ls.owners {
		keepEach := (keep + len(s.lanes) - 1) / len(s.lanes)
		for _, l := range s.lanes {
			var kept []*ticket
			for i, t := range l.queue {
				if i >= keepEach && leave(l, t) {
					shed = append(shed, t)
				} else {
					kept = append(kept, t)
				}
			}
			l.queue = kept
			l.finished = 0
			ls.rank(l)
		}
	}
	ls.waiting -= len(shed)
	for _, t := range shed {
		ls.drop(t)
	}
	return shed
}

// need orders those who wait for workers: the fewest first, and then the longest due.
type need struct {
	running int
	due     time.Time
	// place is the position in a heap, from 1; zero outside it.
	place int
}

func (n *need) ranking() *need { return n }

// byNeed is a heap.
type byNeed[T interface{ ranking() *need }] []T

// set adds, moves or removes an entry.
func (h *byNeed[T]) set(entry T, waits bool) {
	switch place := entry.ranking().place; {
	case place == 0 && waits:
		heap.Push(h, entry)
	case waits:
		heap.Fix(h, place-1)
	case place > 0:
		heap.Remove(h, place-1)
	}
}

func (h byNeed[T]) Len() int { return len(h) }

func (h byNeed[T]) Less(i, j int) bool {
	a, b := h[i].ranking(), h[j].ranking()
	if a.running != b.running {
		return a.running < b.running
	}
	return a.due.Before(b.due)
}

func (h byNeed[T]) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].ranking().place, h[j].ranking().place = i+1, j+1
}

func (h *byNeed[T]) Push(entry any) {
	*h = append(*h, entry.(T))
	entry.(T).ranking().place = len(*h)
}

func (h *byNeed[T]) Pop() any {
	last := (*h)[len(*h)-1]
	last.ranking().place = 0
	*h = (*h)[:len(*h)-1]
	return last
}
