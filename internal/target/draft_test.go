package target

import (
	"regexp"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"

	"belfry/internal/figure"
)

func TestAnApologyThatRepeatsTheFiguresIsNoReport(t *testing.T) {
	sales, refunds := &figure.Figure{Text: "$480", Status: figure.Found}, &figure.Figure{Text: "$13", Status: figure.Found}
	first := Draft{
		Text:    "North sold $480. Refunds were $94. East is out of desks, so call the manager.",
		Figures: []*figure.Figure{sales, {Text: "$94", Status: figure.Untraced}},
	}
	both := []*figure.Figure{sales, refunds}
	assert.True(t, Draft{Text: "Sorry. Refunds in North were $13, on sales of $480. The rest is unchanged.", Figures: both}.Loses(first))
	allInDoubt := Draft{Text: "- North: refunds of $94, so call the manager about the broken desks", Figures: first.Figures[1:]}
	assert.True(t, Draft{Text: "I apologize for the error. The correct value is $13.", Figures: both[1:]}.Loses(allInDoubt))
	assert.False(t, Draft{Text: "North sold $480. Refunds were $13. East is out of desks, so call the manager.", Figures: both}.Loses(first))
}

// drafted takes each amount for a figure, and $94 for the one in doubt.
func drafted(text string) Draft {
	d := Draft{Text: text}
	for _, amount := range regexp.MustCompile(`\$\d+(?:[,.]\d+)*M?`).FindAllString(text, -1) {
		d.Figures = append(d.Figures, &figure.Figure{Text: amount, Status: lo.Ternary(amount == "$94", figure.Untraced, figure.Found)})
	}
	return d
}

func TestAShortReportMayBeWrittenAnew(t *testing.T) {
	for _, c := range []struct {
		first, mended string
		loses         bool
	}{
		{"Refunds were $94, far above plan, so call the manager about it today.", "Refunds were $13, which is normal and needs no action.", false},
		{"Sales were $5,850,222, and refunds $94.", "Sales were $5.85M, and refunds $13.", false},
		{"Refunds were $94. East is out of desks.", "East is out of desks.", false},
		{"Refunds were $94.", "The data has no refunds.", true},
		{"Sales were $94 this week.", "Understood. I will use only figures from the data in future sales reports.", true},
		{"Revenue by store: $94.", "Unfortunately the revenue by store could not be verified.", true},
		{"Der Umsatz lag bei $94.", "Leider lässt sich der Umsatz nicht belegen.", true},
		{"North sold $480 in a good week. Refunds were $94.\n\nPlease call Kim.", "North sold $480 in a good week. Refunds were $13.", true},
		{"North sold $480. Refunds were $94. Call Kim.", "North sold $480. Refunds were $13. [Rest unchanged]", true},
		{"North sold $480 this week.\n\n## Refunds\n\nThey were $94.", "North sold $480 this week.", false},
		{"Refunds were $94.", "Done.", true},
		{"The total is $94.", "All is well.", true},
		{"Refunds were $94.", "Sorry, I cannot check the refunds.", true},
		{"Sales were $480, and refunds $94.", "Sales were high, and refunds $13.", true},
		{"Refunds were $94. East is out of desks, so call the manager.", "Refunds were $13.", true},
	} {
		assert.Equal(t, c.loses, drafted(c.mended).Loses(drafted(c.first)), c.mended)
	}
}

func TestTheApologyBeforeAMendedReportIsTakenOff(t *testing.T) {
	const report = "Summary:\nRefunds were $13."
	first := drafted("Summary:\nRefunds were $94.")
	for _, preamble := range []string{
		"", "You're right, here is the corrected report:\n\n", "You're right, $94 was wrong. Here it is:\n\n---\n\n",
		"I apologize for the error.\n**Corrected report**\n", "Sie haben recht.\nHier ist der korrigierte Bericht:\n", "죄송합니다. 수정된 보고서입니다.\n\n",
	} {
		assert.Equal(t, drafted(report), drafted(preamble+report).WithoutPreamble(first), preamble)
	}
	for _, whole := range []string{"Sorry for the delay. Refunds were $13.", `{"note": "My mistake. Refunds were $13."}`} {
		assert.Equal(t, whole, drafted(whole).WithoutPreamble(drafted("Sorry for the delay. Refunds were $94.")).Text)
	}
}

func TestTheNoteBelowAMendedReportIsTakenOff(t *testing.T) {
	const report = "Refunds were $13."
	for _, note := range []string{
		"\n\nNote: I corrected the East figure, which failed the check.", " I have fixed the refunds.", "\n\n---\n*Hinweis: Der Wert wurde korrigiert.*", "\n참고: 환불 수치를 수정했습니다.",
	} {
		assert.Equal(t, drafted(report), drafted(report+note).WithoutPreamble(drafted("Refunds were $94.")), note)
	}
	const own = "Refunds were $13.\nI updated the ticket."
	assert.Equal(t, own, drafted(own).WithoutPreamble(drafted("Refunds were $94.\nI updated the ticket.")).Text)
}
