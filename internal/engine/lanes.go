package engine

import (
	"container/heap"
	"time"

	"belfry/ent/schedule"
)

// A lane is the runs of one owner on one kind of target. A free worker goes to the lane that has
// the fewest, and the last tenth of the workers is kept for lanes that have few.
type lane struct {
	key   laneKey
	queue []*ticket
	// held counts its tickets in the dispatcher, due or not; finished, its attempts since the last review.
	held, running, finished int
	// place is its index in lanes.ready, while it has a queue.
	place int
}

type laneKey struct {
	owner string
	kind  schedule.TargetKind
}

type lanes struct {
	workers, running, held int
	all                    map[laneKey]*lane
	ready                  laneHeap
}

func (ls *lanes) hold(t *ticket) {
	key := laneKey{t.schedule.OwnerID, t.schedule.TargetKind}
	if ls.all[key] == nil {
		ls.all[key] = &lane{key: key}
	}
	t.lane = ls.all[key]
	t.lane.held++
	ls.held++
}

// drop forgets a ticket that is in no queue and has no worker.
func (ls *lanes) drop(t *ticket) {
	ls.held--
	if t.lane.held--; t.lane.held == 0 {
		delete(ls.all, t.lane.key)
	}
}

func (ls *lanes) enqueue(t *ticket, now time.Time) {
	t.readyAt = now
	if t.lane.queue = append(t.lane.queue, t); len(t.lane.queue) == 1 {
		heap.Push(&ls.ready, t.lane)
	}
}

// pick gives workers to up to n tickets.
func (ls *lanes) pick(n int) []*ticket {
	var picked []*ticket
	for len(picked) < n && len(ls.ready) > 0 {
		l, free := ls.ready[0], ls.workers-ls.running
		if free <= ls.workers/10 && l.running >= free {
			break
		}
		picked = append(picked, l.queue[0])
		l.queue[0], l.queue = nil, l.queue[1:]
		l.running++
		ls.running++
		if len(l.queue) == 0 {
			heap.Pop(&ls.ready)
		} else {
			heap.Fix(&ls.ready, 0)
		}
	}
	return picked
}

// release frees a ticket's worker, and forgets it.
func (ls *lanes) release(t *ticket) {
	l := t.lane
	l.running--
	l.finished++
	ls.running--
	if len(l.queue) > 0 {
		heap.Fix(&ls.ready, l.place)
	}
	ls.drop(t)
}

// shed removes from each queue, behind its first `keep`, the tickets for which leave is true.
func (ls *lanes) shed(keep int, leave func(l *lane, t *ticket) bool) []*ticket {
	var shed []*ticket
	var ready laneHeap
	for _, l := range ls.ready {
		var kept []*ticket
		for i, t := range l.queue {
			if i >= keep && leave(l, t) {
				shed = append(shed, t)
			} else {
				kept = append(kept, t)
			}
		}
		if l.queue, l.finished = kept, 0; len(kept) > 0 {
			ready.Push(l)
		}
	}
	ls.ready = ready
	heap.Init(&ls.ready)
	for _, t := range shed {
		ls.drop(t)
	}
	return shed
}

type laneHeap []*lane

func (h laneHeap) Len() int { return len(h) }

func (h laneHeap) Less(i, j int) bool {
	if h[i].running != h[j].running {
		return h[i].running < h[j].running
	}
	return h[i].queue[0].due().Before(h[j].queue[0].due())
}

func (h laneHeap) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].place, h[j].place = i, j
}

func (h *laneHeap) Push(l any) {
	l.(*lane).place = len(*h)
	*h = append(*h, l.(*lane))
}

func (h *laneHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
