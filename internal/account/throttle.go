package account

import (
	"maps"
	"sync"
	"time"

	"belfry/internal/apperr"
)

// Failed tries in one window. The limit for one account from one address is the tight one, so that
// a single stranger cannot lock someone out, nor one mistyping colleague a whole office.
const (
	throttleWindow  = 5 * time.Minute
	triesPerClient  = 10
	triesPerAccount = 50
	triesPerAddress = 100
	mailsPerAccount = 2
)

type allowance struct {
	key   string
	tries int
}

type window struct {
	used int
	ends time.Time
}

// throttle counts tries by key, on this instance. Its zero value is ready.
type throttle struct {
	mu      sync.Mutex
	windows map[string]*window
	sweepAt time.Time
}

// take counts a try against each allowance, or refuses when one is spent. A try counts from its
// start, so that many at once do not slip through; forgive takes back one that succeeded.
func (t *throttle) take(allowances ...allowance) (forgive func(), err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	now := time.Now()
	if t.windows == nil {
		t.windows = map[string]*window{}
	}
	if now.After(t.sweepAt) {
		maps.DeleteFunc(t.windows, func(_ string, w *window) bool { return !now.Before(w.ends) })
		t.sweepAt = now.Add(throttleWindow)
	}
	for _, a := range allowances {
		if w := t.windows[a.key]; w != nil && now.Before(w.ends) && w.used >= a.tries {
			return nil, apperr.Limit("", "too many tries; try again in %s", w.ends.Sub(now).Round(time.Second))
		}
	}
	charged := make([]*window, len(allowances))
	for i, a := range allowances {
		if w := t.windows[a.key]; w == nil || !now.Before(w.ends) {
			t.windows[a.key] = &window{ends: now.Add(throttleWindow)}
		}
		charged[i] = t.windows[a.key]
		charged[i].used++
	}
	return func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		for _, w := range charged {
			w.used--
		}
	}, nil
}
