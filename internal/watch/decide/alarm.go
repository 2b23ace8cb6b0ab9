package decide

import (
	"encoding/json"
	"slices"
	"time"

	"belfry/internal/i18n"
)

// Verdict says whether a condition holds.
type Verdict struct {
	Holds bool
	// Anew says that it holds for items that no earlier verdict has seen, as for new mail. It is then told during an alarm too.
	Anew bool
	// Sentence says why it holds, or why not. Detail is Markdown that goes below an alarm.
	Sentence i18n.Text
	Detail   string
	// Values is an object with the values that the condition has read.
	Values json.RawMessage
}

// takeVerdict raises, repeats or ends the alarm.
func (s *State) takeVerdict(rules Rules, v Verdict, now time.Time) {
	switch {
	case !v.Holds:
		if s.Alarm {
			s.queueVerdict(Recovery, v)
		}
		s.Alarm = false
		s.Streak = 0
	case s.Alarm:
		if v.Anew || rules.RemindEvery > 0 && now.Sub(s.AlarmedAt) >= rules.RemindEvery {
			s.AlarmedAt = now
			s.queueVerdict(Reminder, v)
		}
	case s.Streak+1 < rules.Checks:
		s.Streak++
	default:
		s.Alarm = true
		s.AlarmedAt = now
		s.queueVerdict(Alarm, v)
	}
}

// queueVerdict also drops a follow-up that has not begun, since that is about an earlier verdict.
func (s *State) queueVerdict(kind Kind, v Verdict) {
	s.Untold = slices.DeleteFunc(slices.Clone(s.Untold), func(n News) bool { return n.Kind == FollowUp })
	s.queue(News{Kind: kind, Sentence: v.Sentence, Detail: v.Detail, Values: v.Values})
}

// LastVerdict is the latest news of a message that is about an alarm.
func (m Message) LastVerdict() (News, bool) {
	verdicts := m.Of(Alarm, Reminder, Recovery, FollowUp)
	if len(verdicts) == 0 {
		return News{}, false
	}
	return verdicts[len(verdicts)-1], true
}

// Alarms reports whether a message leaves its reader with an alarm.
func (m Message) Alarms() bool {
	last, hasVerdict := m.LastVerdict()
	return hasVerdict && last.Kind != Recovery
}

// WithFollowUp returns the state with the alarm of a message that was sent queued again, for the watch's model, agent or flow.
func (s State) WithFollowUp(sent Message) State {
	alarm, _ := sent.LastVerdict()
	alarm.Kind = FollowUp
	s = s.clone()
	s.queue(alarm)
	return s
}
