package tabular

import "slices"

// This file judges one row that is named like a statistic, by the rows above it.

// judgeStatistic proves only a row that ends the table, and whose label is just the word.
func (l *ledger) judgeStatistic(c *claim, cells numbersOfRow) verdict {
	if l.all.rows < 2 {
		return isData
	}
	f := c.label.figure
	found := l.all.check(f, cells).better(l.group.check(f, cells))
	ends := c.line > l.lastPlain
	proves := found.holds() && ends && c.label.bare
	switch {
	case proves && !f.isExtreme() && (found.hits > 1 || f == meanFigure && found.rows > 2):
		return proven
	case proves:
		return agrees
	case found.holds(), found.hits > 0 && c.label.bare:
		return inDoubt
	case (ends || l.groupEnded || c.label.mentions(l.previous)) && l.mayHold(c.label, cells):
		return inDoubt
	}
	return isData
}

// judgePossibleValue is for a word such as Average after a row's number, date or group. It is never proven.
func (l *ledger) judgePossibleValue(f figure, line int, cells numbersOfRow) verdict {
	// Some row holds the largest number anyway, so all but a mean must follow another summary.
	if l.all.rows < 2 || f != meanFigure && !l.groupEnded {
		return isData
	}
	found := l.all.check(f, cells)
	if l.group.rows > 1 {
		found = found.better(l.group.check(f, cells))
	}
	// The other columns may be weighted rates.
	fits := found.hits > 0 && (found.hits >= found.misses || line > l.lastPlain)
	if fits && (found.hits > 1 || !isScore(cells)) {
		return inDoubt
	}
	return isData
}

// isScore reports whether a row has only small whole numbers, as the answer Average has a 3. Those equal a mean by chance.
func isScore(cells numbersOfRow) bool {
	for _, cell := range cells {
		if cell[0].ok && (!cell[0].whole || cell[0].value > 10) || !cell[0].ok && cell[1].ok {
			return false
		}
	}
	return true
}

// withoutID leaves out the first cell of a row whose label stands further right.
func withoutID(cells numbersOfRow) numbersOfRow {
	rest := slices.Clone(cells)
	clear(rest[:min(1, len(rest))])
	return rest
}

// mayHold reports whether the numbers could be the statistic in a way that is not checked, such as a weighted mean.
func (l *ledger) mayHold(label label, cells numbersOfRow) bool {
	switch label.figure {
	case minFigure, maxFigure:
		return false
	case meanFigure:
		return perPeriod.MatchString(label.text) ||
			l.all.anyColumn(cells, func(value float64, s series) bool { return min(0, s.low) <= value && value <= max(0, s.high) })
	default:
		return true
	}
}
