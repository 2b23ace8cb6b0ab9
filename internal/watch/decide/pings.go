package decide

import (
	"time"

	"github.com/samber/lo"

	"belfry/internal/i18n"
	"belfry/internal/markup"
)

// maxPings is how many pings a heartbeat keeps.
const maxPings = 20

// Signal is what a ping says of its job.
type Signal string

const (
	Started   Signal = "START"
	Succeeded Signal = "SUCCESS"
	Failed    Signal = "FAILURE"
	// Logged says nothing of the job. Its body is only kept to be read.
	Logged Signal = "LOG"
)

// Ping is one call of a heartbeat's address.
type Ping struct {
	Signal Signal `json:"signal"`
	// ExitCode is set if the address ended in one.
	ExitCode *int `json:"exitCode,omitempty"`
	// Body is the start of what the job sent.
	Body string `json:"body,omitempty"`
	// At and Took are filled in when the ping is taken. Took is zero unless the job had reported its start.
	At   time.Time     `json:"at"`
	Took time.Duration `json:"took,omitempty"`
}

// Job is what a heartbeat knows of the job that it watches.
type Job struct {
	// Started is when the job last reported its start, and Ended when it last reported a success or a failure.
	Started time.Time `json:"started,omitzero"`
	Ended   time.Time `json:"ended,omitzero"`
	// Counted is the latest end that has answered a tick.
	Counted time.Time `json:"counted,omitzero"`
	// Pings are the latest, the newest first.
	Pings []Ping `json:"pings,omitempty"`
}

// Tick is a time at which a job is expected to report.
type Tick struct {
	At time.Time
	// Name is At as people read it.
	Name string
	// A ping counts from Opens on, and is awaited until Closes.
	Opens, Closes time.Time
	// Interrupted says that Belfry was down for a part of that time.
	Interrupted bool
}

// takePing judges a success or a failure at once.
func (s *State) takePing(rules Rules, ping Ping, now time.Time) {
	ping.At = now
	switch ping.Signal {
	case Started:
		s.Job.Started = now
	case Succeeded, Failed:
		if s.Job.Started.After(s.Job.Ended) {
			ping.Took = now.Sub(s.Job.Started)
		}
		s.Job.Ended = now
		if ping.Signal == Succeeded || !rules.Paused {
			s.takeVerdict(rules, ping.verdict(), now)
		}
	}
	s.Job.Pings = append([]Ping{ping}, lo.Slice(s.Job.Pings, 0, maxPings-1)...)
}

// verdict is what a success or a failure means for the alarm.
func (p Ping) verdict() Verdict {
	if p.Signal == Succeeded {
		return Verdict{Sentence: i18n.Say("The job has reported again.")}
	}
	verdict := Verdict{Holds: true, Sentence: i18n.Say("The job reported a failure."), Detail: markup.Literal(p.Body)}
	if p.ExitCode != nil {
		verdict.Sentence = i18n.Say("The job reported a failure, with the exit code %d.", *p.ExitCode)
	}
	return verdict
}

// Answers reports whether the job has ended for a tick. An end before the tick serves only one tick.
func (j Job) Answers(tick Tick) bool {
	early := j.Ended.After(tick.Opens) && j.Ended.After(j.Counted)
	return early || !j.Ended.Before(tick.At)
}

// StillMisses reports whether a tick, if there is one, has gone unanswered during an alarm.
func (s State) StillMisses(tick *Tick) bool {
	return tick != nil && s.Alarm && !s.Job.Answers(*tick)
}

// excuses reports whether the owner has called a tick off.
func (s State) excuses(rules Rules, tick Tick) bool {
	return rules.Paused || tick.At.Before(rules.Since) || tick.At.Before(s.Retimed)
}

// Awaits reports whether it is too early to judge a tick.
func (s State) Awaits(rules Rules, tick Tick, now time.Time) bool {
	return !s.excuses(rules, tick) && !s.Job.Answers(tick) && now.Before(tick.Closes)
}

// takeTick raises the alarm for a job that has not reported in time. Any report was judged when it came.
func (s *State) takeTick(rules Rules, tick Tick, now time.Time) {
	if s.Job.Answers(tick) {
		s.Job.Counted = s.Job.Ended
		return
	}
	if s.excuses(rules, tick) || s.Awaits(rules, tick, now) {
		return
	}
	sentence := i18n.Say("No ping came for the tick of %s.", tick.Name)
	if s.Job.Started.After(tick.Opens) && s.Job.Started.After(s.Job.Ended) {
		sentence = i18n.Say("The job started for the tick of %s, and did not end in time.", tick.Name)
	}
	if tick.Interrupted {
		sentence = i18n.Say("%s Belfry was down for a part of that time, so its ping may have been lost.", sentence)
	}
	s.takeVerdict(rules, Verdict{Holds: true, Sentence: sentence}, now)
}
