package tabular

import (
	"regexp"
	"slices"
)

// carried finds two kinds of row by their arithmetic: a balance that follows from the one before it, and what is left of a total.
type carried struct {
	// balance is the line of the latest row with a word for a balance, and sinceBalance has it and the rows below it.
	balance      int
	sinceBalance tally
	// totals are the latest undated rows that are named as totals, and sinceTotal counts the rows below the last.
	totals     []entry
	sinceTotal int
	// afterTotal is the first row below the last total.
	afterTotal entry

	// balances each equal the one before plus the rows between them.
	balances []int
	// remainders are what one total leaves of another, as Savings is below income and expenses. A profit below one counts too.
	remainders []int
}

var (
	profitName = regexp.MustCompile(`(?i)profit|^net (income|earnings|result|loss)|^income (before|after)|^ebit|ergebnis|überschuss|gewinn|fehlbetrag|이 ?익$|순(이익|손)`)
	// profitItem is an item of its own that has such a word.
	profitItem = regexp.MustCompile(`(?i)sharing|tax on|steuern auf|gewinnsteuer|(잡|환산|처분|평가)이익`)
)

func (c *carried) add(e entry) {
	switch {
	case !e.hasAmount():
	case e.balance == vagueBalance, e.balance == statementLine:
		c.addBalance(e)
	case e.isNamedTotal() && !e.dated:
		c.totals = append(c.totals[max(0, len(c.totals)-edgeRows):], e.clone())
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
	if c.sinceTotal == 1 {
		c.afterTotal = e.clone()
		if c.isRemainder() {
			c.remainders = append(c.remainders, e.line)
		}
		return
	}
	followsRemainder := c.sinceTotal <= edgeRows && slices.Contains(c.remainders, c.afterTotal.line)
	if followsRemainder && slices.ContainsFunc(e.cells, profitName.MatchString) && !slices.ContainsFunc(e.cells, profitItem.MatchString) {
		c.remainders = append(c.remainders, e.line)
	}
}

// isRemainder reports whether the row below the totals is one of them less others.
func (c *carried) isRemainder() bool {
	if c.afterTotal.dated {
		return false
	}
	for i, whole := range c.totals {
		others := slices.Concat(c.totals[:i], c.totals[i+1:])
		leavesIt := func(spent entry) bool { return c.leaves(whole, spent) }
		if len(others) > 0 && (c.leaves(whole, others...) || slices.ContainsFunc(others, leavesIt)) {
			return true
		}
	}
	return false
}

// leaves reports whether a total, less some others, is the row below the totals.
func (c *carried) leaves(whole entry, spent ...entry) bool {
	var parts tally
	parts.add(c.afterTotal.numbers)
	for _, total := range spent {
		parts.add(total.numbers)
	}
	return matchSums(whole.numbers, noRounding, parts.at).holds()
}

// sortedLines joins lists of lines into one, in order.
func sortedLines(lists ...[]int) []int {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...))))
}
