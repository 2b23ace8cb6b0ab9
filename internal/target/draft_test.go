package target

import (
	"testing"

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
