package tabular

import (
	"strings"

	"github.com/samber/lo"
)

// statistics judges the rows that are named Average, Median, Min, Max or Count together, once the whole table is read.
// An average may be weighted, or stand above its rows, so arithmetic cannot rule it out. It is asked about unless the word is a rating.
type statistics struct {
	// plain has the rows with no label, and group those of them between two labelled rows.
	plain, group tally
	groupEnded   bool
	// heading is the latest average, which may stand above its group.
	heading      *claim
	headingCells numbersOfRow
	// kept counts the claims that hold on to their numbers.
	kept int
	// scaled counts, for each column, the rows that have a word such as Good or Poor in it.
	scaled map[int]int
}

// scaleWords are steps of a scale, among which Average is a rating.
var scaleWords = lo.Keyify(strings.Split("excellent|outstanding|great|very good|good|fair|poor|very poor|bad|weak|strong|above average|below average|"+
	"high|low|large|small|fast|slow|sehr gut|gut|schlecht|hoch|niedrig|gering|groß|klein|schwer|leicht|우수|양호|미흡|좋음|나쁨|높음|낮음|평균 이상|평균 이하", "|"))

// longestScaleWord is in bytes.
const longestScaleWord = 16

func (s *statistics) add(c *claim, r row, cells numbersOfRow) {
	if c.label.figure == noFigure && c.verdict == isData {
		s.addPlain(r, cells)
		return
	}
	s.endGroup()
	c.plainAbove = s.plain.rows
	if c.label.figure != meanFigure && c.label.figure != otherFigure {
		return
	}
	if c.label.mayBeValue {
		cells = rightOf(cells, c.label.column)
	}
	if s.kept < maxOpen {
		c.cells = cells
		s.kept++
	}
	if c.label.figure == meanFigure {
		c.compareWith(s.group, cells)
		s.heading, s.headingCells = c, cells
	}
}

func (s *statistics) addPlain(r row, cells numbersOfRow) {
	if s.groupEnded {
		s.group, s.groupEnded = tally{}, false
	}
	s.plain.add(cells)
	s.group.add(cells)
	if s.scaled == nil {
		s.scaled = map[int]int{}
	}
	for i, cell := range r.cells {
		if len(cell) <= longestScaleWord && lo.HasKey(scaleWords, strings.ToLower(cell)) {
			s.scaled[i]++
		}
	}
}

func (s *statistics) endGroup() {
	if s.heading != nil && !s.groupEnded {
		s.heading.compareWith(s.group, s.headingCells)
		s.heading = nil
	}
	s.groupEnded = true
}

// compareWith notes whether a row's numbers are the means of some rows. The mean of one row, or of equal rows, counts too.
func (c *claim) compareWith(rows tally, cells numbersOfRow) {
	found := rows.check(meanFigure, cells)
	if rows.rows == 0 || countNumbers(cells) == 0 || found.hits < found.misses {
		return
	}
	c.fitsGroup = true
	c.exact = c.exact || found.misses == 0
}

// rightOf leaves out the cells up to a label, which are IDs or the keys of its group.
func rightOf(cells numbersOfRow, column int) numbersOfRow {
	rest := make(numbersOfRow, len(cells))
	copy(rest[column+1:], cells[column+1:])
	return rest
}

// settle gives the claims, which are in the order of their lines, their last verdicts.
func (s *statistics) settle(claims []*claim) {
	s.endGroup()
	means := lo.Filter(claims, func(c *claim, _ int) bool { return c.label.figure == meanFigure || c.label.figure == otherFigure })
	ratings, averages := lo.FilterReject(means, func(c *claim, _ int) bool { return s.mayBeRating(c, len(means)) })
	settleRatings(ratings)
	if lo.SomeBy(averages, s.mayBeSummary) {
		doubtAll(averages)
	}
	doubtNeighbours(claims)
}

// mayBeRating reports whether a row says Average in a column of such words as Good and Poor. A lone one at the table's edge does not count.
func (s *statistics) mayBeRating(c *claim, averages int) bool {
	isScale := 3*s.scaled[c.label.column] >= s.plain.rows
	atEdge := c.plainAbove == 0 || c.plainAbove == s.plain.rows
	return c.label.figure == meanFigure && isScale && (averages > 1 || !atEdge)
}

// mayBeSummary reports whether an average is worth a question. A name such as Average order value needs numbers that fit.
func (s *statistics) mayBeSummary(c *claim) bool {
	c.compareWith(s.plain, c.cells)
	if c.verdict != isData || c.fitsGroup {
		return true
	}
	isNamedSo := c.label.oneWord || endsInMean.MatchString(c.label.text)
	return isNamedSo && s.plain.anyColumn(c.cells, func(value float64, column series) bool { return column.spans(value) })
}

// settleRatings is for the rows that say Average in a column that also says Good or Low. They are data, unless most of them hold means.
func settleRatings(ratings []*claim) {
	exact := lo.CountBy(ratings, func(c *claim) bool { return c.exact })
	suspected := lo.CountBy(ratings, func(c *claim) bool { return c.verdict != isData })
	switch {
	case len(ratings) == 1:
	case 2*exact <= len(ratings):
		for _, c := range ratings {
			c.verdict = isData
		}
	case suspected > 0 || exact > 2:
		doubtAll(ratings)
	}
}

func doubtAll(claims []*claim) {
	for _, c := range claims {
		c.verdict = max(c.verdict, inDoubt)
	}
}

// doubtNeighbours asks about Min, Max or Count in a line next to another summary. Elsewhere they are names or units.
func doubtNeighbours(claims []*claim) {
	doubt := func(c, neighbour *claim) {
		adjacent := c.line == neighbour.line+1 || c.line == neighbour.line-1
		isStatistic := c.label.oneWord && c.label.figure > meanFigure
		if adjacent && isStatistic && neighbour.verdict != isData && neighbour.label.figure > totalFigure {
			c.verdict = max(c.verdict, inDoubt)
		}
	}
	for i := 1; i < len(claims); i++ {
		doubt(claims[i], claims[i-1])
	}
	for i := len(claims) - 2; i >= 0; i-- {
		doubt(claims[i], claims[i+1])
	}
}
