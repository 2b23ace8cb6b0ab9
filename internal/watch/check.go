package watch

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/samber/lo"
	"github.com/tidwall/gjson"

	entrun "belfry/ent/run"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/i18n"
	"belfry/internal/id"
	"belfry/internal/markup"
	"belfry/internal/netguard"
	"belfry/internal/run"
	"belfry/internal/target"
	"belfry/internal/tmpl"
	"belfry/internal/watch/decide"
)

// check is one look at a source.
type check struct {
	*Service
	spec
	// attempt is nil for a trial.
	attempt *target.Attempt
	// name and language are those of the schedule.
	name, language string
	// sealed has the source's secret headers, or its password.
	sealed []byte
	vars   *tmpl.Vars
	rules  decide.Rules
	// memory is what the last check left.
	memory
	// aside says that the check looks at something else than the watch does, and so neither reads nor changes its state.
	aside bool
	// trustWaits says that the source could be at a private address, if another person's edit were approved.
	trustWaits bool
}

// Run implements target.Kind. It observes the source, has package decide judge that, and tells the news.
//
// A check with no follow-up stores the next state together with its message, in the transaction that ends the run.
// One with a follow-up may take long or fail, so it stores the state first: see followup.go.
func (s *Service) Run(ctx context.Context, a *target.Attempt) (*target.Result, error) {
	c, err := s.newCheck(ctx, a)
	if err != nil {
		return nil, err
	}
	var begun decide.Message
	resumes, err := a.Recall(ctx, c.messageEntry().Key, &begun)
	if err != nil {
		return nil, err
	}
	if resumes {
		return c.followUp(ctx, begun)
	}

	seen, err := c.observe(ctx)
	if c.trustWaits && errors.Is(err, netguard.ErrPrivate) {
		return nil, target.Fail("connection_failed", "The source has a private address, and another person's edit waits for approval. Approve the edit, and the watch can read it again.")
	}
	if apperr.As(err) != nil {
		return nil, target.Fail("source_unreadable", "The source cannot be read: %v", err)
	}
	if err != nil {
		return nil, err
	}
	now := time.Now()
	next := decide.Next(c.rules, c.state, seen.Observation, now)
	message := next.Message()
	if c.worker() != nil && needsFollowUp(message) {
		return c.beginFollowUp(ctx, seen.Observation, now)
	}

	result := c.resultOf(message, next.Alarm)
	if len(message.News) == 0 && seen.remark != "" {
		result.Reason.Message = i18n.Say("%s %s", result.Reason.Message, seen.remark)
	}
	if len(message.News) == 0 && c.state.StillMisses(seen.Tick) {
		result.Reason.Message = i18n.Say("Still no ping.")
	}
	switch {
	case !c.remembers():
	case c.Source.Heartbeat != nil:
		result.Then = c.endTick(seen.Observation, now, next)
	default:
		result.Then = c.replaceBy(next.Told(message), message, a.Run.ID)
	}
	return result, nil
}

func (s *Service) newCheck(ctx context.Context, a *target.Attempt) (*check, error) {
	a.Aside = looksAside(a)
	w, err := specOf(a.Schedule.TargetConfig)
	if err != nil {
		return nil, target.Fail(target.InvalidConfig, "The stored watch cannot be read. Save the schedule again.")
	}
	// Private addresses are out of reach while the last change is not the owner's own.
	trustWaits := w.Trusted && a.Schedule.SteeredBy != ""
	w.Trusted = w.Trusted && !trustWaits
	c := &check{
		Service: s, spec: w, attempt: a, name: a.Schedule.Name, language: target.Language(a.Schedule),
		sealed: a.Schedule.TargetSealed, vars: a.Vars(), rules: standing(w.rules(a.Run.Parameters), a.Schedule), aside: a.Aside,
		trustWaits: trustWaits,
	}
	if a.Run.Origin == entrun.OriginRESTART {
		// A look at an earlier day could end today's alarm.
		c.vars.ScheduledAt = time.Now()
	}
	if !c.remembers() {
		// A run that leaves no trace shows what there is, even at a first check.
		c.rules.TellExisting = true
	}
	if c.aside {
		c.rules.Checks = 1
		return c, nil
	}
	c.memory, err = s.recall(ctx, a.Schedule)
	c.state = c.state.Under(c.rules)
	return c, err
}

// looksAside reports whether a run is for a past tick, or was given other parameters than its schedule has.
func looksAside(a *target.Attempt) bool {
	switch a.Run.Origin {
	case entrun.OriginBACKFILL:
		return true
	case entrun.OriginMANUAL, entrun.OriginRESTART:
		given := parameterTexts(a.Run.Parameters)
		return lo.SomeBy(lo.Entries(parameterTexts(a.Schedule.Parameters)), func(own lo.Entry[string, string]) bool {
			return given[own.Key] != own.Value
		})
	}
	return false
}

func parameterTexts(parameters json.RawMessage) map[string]string {
	return lo.MapValues(gjson.ParseBytes(parameters).Map(), func(value gjson.Result, _ string) string { return value.String() })
}

// remembers reports whether the check changes the watch's state.
func (c *check) remembers() bool { return run.Regular(c.attempt.Run) && !c.aside }

// worker is the kind of target that follows the news up, or nil.
func (c *check) worker() target.Kind { return c.Service.Then[id.Prefix(c.attempt.Schedule.TargetID)] }

// observed is an observation, with a remark for a check that has nothing to tell.
type observed struct {
	decide.Observation
	remark i18n.Text
}

func (c *check) observe(ctx context.Context) (observed, error) {
	if c.Source.Heartbeat != nil {
		tick, err := c.awaitPing(ctx)
		return observed{Observation: decide.Observation{Tick: tick}}, err
	}
	read, err := c.read(ctx)
	if err != nil {
		return observed{}, err
	}
	seen := observed{Observation: decide.Observation{Readings: read.parts}, remark: read.remark}
	// At a mailbox's first check, nobody can say which of its mail is new.
	onlyNotes := c.Source.Mailbox != nil && !c.state.Knows(onlyPart) && !c.rules.TellExisting
	if c.Condition == "" || onlyNotes {
		return seen, nil
	}
	if c.remembers() && c.conditionReads("body", "items", "count") && c.state.Doubts(read.parts) {
		seen.Doubted = true
		seen.remark = i18n.Say("The page came with no text, which is taken for an accident.")
		return seen, nil
	}
	verdict, err := c.judge(ctx, read)
	seen.Verdict = &verdict
	return seen, err
}

// resultOf is the result of a run that tells a message as it is. inAlarm says whether the watch is in alarm afterwards.
func (c *check) resultOf(message decide.Message, inAlarm bool) *target.Result {
	result := &target.Result{Text: write(message, c.language)}
	if result.Text == "" {
		result.Reason = &api.RunReason{Code: target.Quiet, Message: i18n.Say("Nothing to tell.")}
	}
	c.annotate(result, message, inAlarm)
	return result
}

// annotate adds what a result has beside its text, whoever wrote that: the alarm, the values and any trouble.
func (c *check) annotate(result *target.Result, message decide.Message, inAlarm bool) {
	verdict, _ := message.LastVerdict()
	result.Meta.Values = string(verdict.Values)
	result.Meta.Alarm = inAlarm && !c.aside
	result.Meta.News = newsIn(message)

	troubles := lo.Map(message.Of(decide.Trouble), func(n decide.News, _ int) i18n.Text { return n.Sentence })
	if len(troubles) == 0 {
		return
	}
	warning := i18n.Join(troubles, " ")
	if result.Reason != nil && (result.Reason.Code == target.Quiet || result.Reason.Code == target.NothingToReport) {
		result.Text = "**" + i18n.Say("Warning:").In(c.language) + "** " + markup.Inline(warning.In(c.language))
		result.Meta.News = target.NewsOfTrouble
	}
	result.Reason = &api.RunReason{Code: sourceTroubled, Message: warning}
}

func newsIn(message decide.Message) target.News {
	verdict, _ := message.LastVerdict()
	switch {
	case len(message.News) == 0:
		return ""
	case verdict.Kind == decide.Recovery:
		return target.NewsOfRecovery
	}
	return target.NewsOfSource
}
