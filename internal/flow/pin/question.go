package pin

import (
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	"belfry/internal/apperr"
	"belfry/internal/i18n"
	"belfry/internal/source/sqltmpl"
	"belfry/internal/tmpl"
)

// Question is a value that has more than one reading.
type Question struct {
	ID   string
	Step string
	// Value is as it is written, between Before and After.
	Before, Value, After string
	Choices              []Choice
	Answered             bool
}

// Choice is one reading of a value.
type Choice struct {
	Key     string
	Meaning i18n.Text
	// Text takes the value's place.
	Text string
}

// Answer settles a question, with the key of a choice or with a text of one's own.
type Answer struct {
	Question     string
	Choice, Text *string
}

// Keep is the key of the choice that leaves a value as it is.
const Keep = "keep"

// reading is a choice before it is known whether it must be offered.
type reading struct {
	Choice
	// template is the reading as it would stand in a title. It is empty for one that only SQL can say.
	template string
	// likely says that it may be taken unasked, if it is the only one.
	likely bool
}

func variableReading(variable string, meaning i18n.Text, likely bool) reading {
	return templateReading(variable, meaning, braces(variable), likely)
}

func templateReading(key string, meaning i18n.Text, template string, likely bool) reading {
	return reading{Choice: Choice{Key: key, Meaning: meaning, Text: template}, template: template, likely: likely}
}

// spot is a part of a query or a title that may have to change from run to run.
type spot struct {
	sqltmpl.Span
	// value is what it says, without quotes.
	value    string
	readings []reading
	// doubted says that it may as well be fixed, or come from somewhere that no reading names.
	doubted bool
	// picked says that an earlier result has it in a row that no reading can find again.
	picked bool
	// spoken says that it is a time in words, which its readings can only put in digits.
	spoken bool
	// ofGivenPeriod says that it may be a date of a period that the run was told, which no reading follows.
	ofGivenPeriod bool
	// personal says that it may come from this row of the audience.
	personal bool
	// keepFirst says that it is more often fixed than not, as a factor is.
	keepFirst bool
	// sharedAs lets equal spots share one question, as the uses of one name do. It is for spots that have no reading:
	// a date may mean yesterday in one place and the start of the month in the next.
	sharedAs string
	// isTitle says that it is a whole title, in which other spots may lie.
	isTitle bool
}

func (s spot) isSure() bool {
	return len(s.readings) == 1 && s.readings[0].likely && !s.doubted && !s.picked
}

// keepMeaning says what keeping a spot means. It warns where none of the other choices may be right either.
func (s spot) keepMeaning() i18n.Text {
	switch {
	case s.personal && s.isTitle:
		return i18n.Say("Its variables follow each run. Its other words are the same for every row of the audience.")
	case s.ofGivenPeriod:
		return i18n.Say("The same in every run. The other choices follow the tick. If it should follow a parameter, write something else, or do not pin this run.")
	case s.personal:
		return i18n.Say("The same in every run, and for every row of the audience. If it belongs to this row alone, everyone gets this row's data: write something else, or do not pin this run.")
	case s.picked:
		return i18n.Say("The same in every run. If it was picked from an earlier result, no choice here follows it: write a subquery, or do not pin this run.")
	case len(s.readings) == 0 || s.spoken:
		return i18n.Say("The same in every run. If it should change from run to run, no variable gives it: write something else, or do not pin this run.")
	}
	return i18n.Say("The same in every run")
}

func checkAnswers(answers []Answer) error {
	if len(answers) > MaxQuestions {
		return apperr.Limit("answers", "has %d entries; the limit is %d", len(answers), MaxQuestions)
	}
	for i, answer := range answers {
		field := fmt.Sprint("answers.", i)
		if (answer.Choice == nil) == (answer.Text == nil) {
			return apperr.Invalid(field, "give either a choice or a text")
		}
		if err := apperr.Text(field+".text", lo.FromPtr(answer.Text), sqltmpl.MaxQuery); err != nil {
			return err
		}
	}
	return nil
}

// settle rewrites a text. Its spots do not overlap.
func (d *drafter) settle(step, text string, spots []spot) string {
	slices.SortFunc(spots, func(a, b spot) int { return a.Start - b.Start })
	var out strings.Builder
	from := 0
	for _, s := range spots {
		chosen := d.choose(step, text, s)
		d.remember(s.value, chosen.template)
		out.WriteString(text[from:s.Start])
		out.WriteString(chosen.Text)
		from = s.End
	}
	return out.String() + text[from:]
}

func (d *drafter) remember(value, template string) {
	if !slices.Contains(d.meant[value], template) {
		d.meant[value] = append(d.meant[value], template)
	}
}

// choose returns the only reading of a spot, or the one that was answered. Without an answer the spot is kept.
func (d *drafter) choose(step, text string, s spot) reading {
	if s.isSure() {
		return s.readings[0]
	}
	keep := reading{Choice: Choice{Key: Keep, Meaning: s.keepMeaning(), Text: text[s.Start:s.End]}, template: tmpl.Literal(s.value)}
	readings := append(slices.Clip(s.readings), keep)
	if s.keepFirst {
		readings = append([]reading{keep}, s.readings...)
	}
	question := d.ask(step, text, s, readings)

	answer, _ := lo.Find(d.answers, func(a Answer) bool { return a.Question == question.ID })
	if strings.TrimSpace(lo.FromPtr(answer.Text)) != "" {
		question.Answered = true
		return reading{Choice: Choice{Text: *answer.Text}}
	}
	for _, r := range readings {
		if r.Key == lo.FromPtr(answer.Choice) {
			question.Answered = true
			if r.Key == Keep && s.personal && !s.isTitle {
				d.Notes = append(d.Notes, i18n.Say("%s is kept for every row of the audience, though it may belong to one of them.", question.Value))
			}
			return r
		}
	}
	return keep
}

// shownAround is how many characters a question shows on either side of its value.
const shownAround = 60

// namedBefore is how many characters before a value a refusal has, to tell its place from that of an equal one.
const namedBefore = 24

// lastOf shortens a text to its last characters.
func lastOf(text string, count int) string {
	runes := []rune(text)
	if len(runes) <= count {
		return text
	}
	return "…" + string(runes[len(runes)-count:])
}

// ask returns the question of a spot.
func (d *drafter) ask(step, text string, s spot, readings []reading) *Question {
	choices := lo.Map(readings, func(r reading, _ int) Choice { return r.Choice })
	identity := fmt.Sprint(s.sharedAs, choices)
	if s.sharedAs != "" && d.asked[identity] != nil {
		return d.asked[identity]
	}
	after := []rune(text[s.End:])
	if len(after) > shownAround {
		after = append(after[:shownAround], '…')
	}
	question := &Question{
		ID:      fmt.Sprintf("%s@%d", step, s.Start),
		Step:    step,
		Before:  lastOf(text[:s.Start], shownAround),
		Value:   text[s.Start:s.End],
		After:   string(after),
		Choices: choices,
	}
	if s.isTitle {
		question.ID = step + "@title"
	}
	d.asked[identity] = question
	d.Questions = append(d.Questions, question)
	return question
}

// Refusal names the values whose questions have no answer. It is nil when there is none.
func (d *Draft) Refusal() error {
	var named []string
	for _, q := range d.Open() {
		keys := lo.Map(q.Choices, func(c Choice, _ int) string { return c.Key })
		place := lastOf(q.Before, namedBefore) + tmpl.Shorten(q.Value, shownAround)
		named = append(named, fmt.Sprintf("%s (%s: %s)", place, q.ID, strings.Join(keys, ", ")))
	}
	if len(named) == 0 {
		return nil
	}
	return apperr.Invalid("answers", "say what these values stand for, each by its question and one of its choices: %s", strings.Join(named, "; "))
}
