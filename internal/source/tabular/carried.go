package tabular

import (
	"regexp"
	"slices"
)

// carried finds rows that follow from earlier summaries, which their exact names need not show.
type carried struct {
	// balance is the latest row with a word for a balance, and sinceBalance has it and the rows below it.
	balance      int
	sinceBalance tally
	// earlierTotal and total are the last two rows that are named as totals, and sinceTotal counts the rows below them.
	earlierTotal, total entry
	sinceTotal          int

	// balances each equal the one before plus the rows between them. remainders equal one total less the next.
	balances, remainders []int
}

// balanceWord is a part of a name without its blanks.
var balanceWord = regexp.MustCompile(`saldo|kontostand|balance|잔[액고]|이월`)

func (c *carried) add(e entry) {
	switch {
	case !e.hasAmount():
	case hasName(e.row, balanceWord):
		c.addBalance(e)
	case e.isNamedTotal():
		c.earlierTotal, c.total = c.total, e.clone()
		c.sinceTotal = 0
	case e.label.figure == noFigure:
		c.addPlain(e)
	}
}

func (c *carried) addBalance(e entry) {
	if c.sinceBalance.rows > 2 && matchSums(e.numbers, noRounding, c.sinceBalance.at).holds() {
		c.balances = append(c.balances, c.balance, e.line)
	}
	c.balance = e.line
	c.sinceBalance = tally{}
	c.sinceBalance.add(e.numbers)
}

func (c *carried) addPlain(e entry) {
	if c.balance > 0 {
		c.sinceBalance.add(e.numbers)
	}
	c.sinceTotal++
	if c.sinceTotal > 1 || c.earlierTotal.line == 0 || e.dated || c.total.dated {
		return
	}
	var rest tally
	rest.add(e.numbers)
	rest.add(c.total.numbers)
	if matchSums(c.earlierTotal.numbers, noRounding, rest.at).holds() {
		c.remainders = append(c.remainders, e.line)
	}
}

// sortedLines joins lists of lines into one, in order.
func sortedLines(lists ...[]int) []int {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...))))
}
