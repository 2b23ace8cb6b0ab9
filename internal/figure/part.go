package figure

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/expr-lang/expr/ast"
	"github.com/samber/lo"

	"belfry/internal/i18n"
)

// This file sees a part that is given as the whole: the first rows of a ranking, or one cell of a breakdown.

// isRanking reports whether the table has the first of some things, and there may be more. The last days of a series are no such things.
func (t *table) isRanking() bool {
	return len(t.rows) > 1 && t.rows[0].when.isZero() && t.isAtLimit()
}

// pointsAtRows reports whether the sentence says that it is about the rows of a result, as "these" and "the three" do.
func (s *sentence) pointsAtRows(t *table) bool {
	return slices.ContainsFunc(s.words, func(w word) bool {
		isCount := w.stem == strconv.Itoa(len(t.rows)) || smallNumbers[w.text] == len(t.rows)
		return isCount || w.is("first", "latest", "recent", "newest", "bottom", "these", "those", "them", "listed", "shown",
			"ersten", "neuesten", "diese", "dieser", "diesen", "상위", "하위", "처음", "최근", "이들")
	})
}

// takesRankingForAll reports whether a sum over all rows of a table is given as that of everything, though they are only the first.
func (st *statement) takesRankingForAll(t *table) bool {
	if !t.isRanking() || st.pointsAtRows(t) {
		return false
	}
	saysAll := st.clauseHas("all", "overall", "alle", "aller", "allen", "gesamtumsatz", "gesamtumsatzes", "전체", "모든")
	if saysAll || st.percent && st.clauseHas("total") {
		return true
	}
	isNamed := func(r *row) bool {
		return slices.ContainsFunc(r.labels, func(l *label) bool { return !l.isAsked && st.recalls(l) })
	}
	// A share under the heading "Top cities" still reads as one of everything.
	isOfTop := ranksSeveral(st.text) || !st.percent && (ranksSeveral(st.before) || ranksSeveral(st.heading))
	isOfThem := st.clauseHas("they", "their", "together", "combined", "sie", "zusammen")
	return !isOfTop && !isOfThem && !lo.EveryBy(t.rows, isNamed)
}

// ranksSeveral reports whether a text speaks of a leading group, as "the top cities" does. "The top city" is only one row.
func ranksSeveral(text string) bool {
	words := wordsOf(text)
	for i, w := range words {
		if w.is("상위", "하위") {
			return true
		}
		if !cuesOf(w.text).has(rank) {
			continue
		}
		isPlural := func(next word) bool {
			isNoun := unicode.IsUpper(rune(text[next.start]))
			isGerman := isNoun && hasSuffix(next.text, "e", "en", "er") && (strings.HasSuffix(w.text, "en") || text[w.end] == '-')
			isEnglish := len(next.text) > 3 && strings.HasSuffix(next.text, "s") && !hasSuffix(next.text, "ss", "is", "us")
			return (isGerman || isEnglish) && !welcome.MatchString(next.text)
		}
		next := lo.NthOrEmpty(words, i+1)
		isCount := smallNumbers[next.text] > 1 || w.is("top") && startsWithDigit(next.text)
		if isCount || slices.ContainsFunc(lo.Slice(words, i+1, i+3), isPlural) {
			return true
		}
	}
	return false
}

// hasWholeBeside reports whether a citation takes the whole from another result, so that the rows of a ranking are only its part.
func (p *proof) hasWholeBeside(ranking *table) bool {
	part, whole := lo.FilterReject(p.cells, func(c *cell, _ int) bool { return c.column.table == ranking })
	isOfSameTime := func(c *cell) bool { return !c.when().tells(ranking.when) || c.when().meets(ranking.when) }
	isWhole := func(c *cell) bool { return !c.column.table.isRanking() && isOfSameTime(c) }
	valueOf := func(c *cell) float64 { return c.value }
	return len(whole) > 0 && !p.isAggregate() && lo.EveryBy(whole, isWhole) && lo.SumBy(whole, valueOf) >= lo.SumBy(part, valueOf)
}

// clauseHas reports whether the figure's clause has one of some words.
func (st *statement) clauseHas(texts ...string) bool {
	return slices.ContainsFunc(st.words, func(w word) bool { return w.clause == st.word(st.at).clause && w.is(texts...) })
}

// recalls reports whether the sentence, the one before or their heading has a word of a label.
func (s *sentence) recalls(l *label) bool {
	return slices.ContainsFunc(l.stems, func(stem string) bool { return s.recalled[stem] })
}

// otherEnd objects if the last row of a ranking is called the lowest of all, or the highest if the ranking begins with the lowest.
func (p *placing) otherEnd(c *cell, way int) i18n.Text {
	cells := cellsIn(p.in.rows, c.column)
	if !p.in.isRanking() || p.pointsAtRows(p.in.table) || p.said["top"] || c != lo.LastOrEmpty(cells) {
		return ""
	}
	goesOn := slices.IsSortedFunc(cells, func(a, b *cell) int { return way * cmp.Compare(a.value, b.value) })
	if !goesOn || cells[0].value == c.value {
		return ""
	}
	return i18n.Say("The query gave only its first rows.")
}

// isPartOfNamed reports whether other rows fit the names that the sentence gives a cell just as well, and have other values.
func (p *placing) isPartOfNamed(c *cell) bool {
	named, unnamed := lo.FilterReject(c.row.labels, func(l *label, _ int) bool {
		return l.isAsked || p.recalls(l) || slices.Contains(p.in.labels, l)
	})
	if len(p.in.mentions) == 0 || len(unnamed) == 0 || c.row.isTotal || !p.in.source.Tabular || p.cues.has(rank) {
		return false
	}
	return slices.ContainsFunc(cellsIn(p.in.rows, c.column), func(other *cell) bool {
		return other.value != c.value && other.row.when == c.row.when && lo.Every(other.row.labels, named)
	})
}

// otherGroup objects if one cell of a breakdown by two things is given as the total of one of them.
func (p *placing) otherGroup(c *cell) i18n.Text {
	saysTotal := p.clauseHas("total", "overall", "all", "gesamtumsatz", "insgesamt", "alle", "allen", "aller", "총", "총매출은", "전체", "모든")
	isBreakdown := lo.CountBy(c.row.labels, func(l *label) bool { return !l.isAsked && len(l.rows) > 1 }) > 1
	if !saysTotal || !isBreakdown || p.percent || !p.isPartOfNamed(c) || p.mayTranslateName() {
		return ""
	}
	return belongsTo(c)
}

// mayTranslateName reports whether a German or Korean clause has a noun that is not known, which may be a name of the data in that language.
func (p *placing) mayTranslateName() bool {
	isGerman := p.clauseHas("gesamtumsatz", "insgesamt", "alle", "allen", "aller")
	known := slices.Concat(p.in.mentions, p.dates)
	return slices.ContainsFunc(p.words, func(w word) bool {
		isNoun := isKorean(w) && w.start < p.start || isGerman && unicode.IsUpper(rune(p.text[w.start]))
		isKnown := w.cues != 0 || w.stem == "" || welcome.MatchString(w.text) ||
			slices.ContainsFunc(known, func(m mention) bool { return m.overlaps(w.span) })
		return w.clause == p.word(p.at).clause && isNoun && !isKnown
	})
}

// otherMatch objects if a citation's find had several rows to choose from, and the sentence does not say that it means the first.
func (t *tracer) otherMatch(p *proof, placingOf func(*cell) *placing) i18n.Text {
	isAmbiguous := func(node ast.Node) bool {
		call, isCall := node.(*ast.BuiltinNode)
		if !isCall || call.Name != "find" || len(call.Arguments) != 2 {
			return false
		}
		// A find that cannot be counted by itself has no matches.
		matches, _, _ := evaluate(t.ctx, fmt.Sprintf("count(%s, %s)", call.Arguments[0], call.Arguments[1]), t.cited, false)
		return matches > 1
	}
	if len(p.cells) == 0 || ast.Find(p.tree, isAmbiguous) == nil {
		return ""
	}
	first := p.cells[0]
	place := placingOf(first)
	hasLater := slices.ContainsFunc(place.in.comparable(first), func(c *cell) bool { return c.row.day > first.row.day })
	isSomeDay := hasLater && len(p.cells) == 1 && len(place.dates) == 0 && !place.cues.has(rank|earlier|latest) && !place.isBaseline()
	if !isSomeDay && !place.isPartOfNamed(first) {
		return ""
	}
	return belongsTo(first)
}

// otherPair objects if a change of one named thing is taken between two results, and the row of either is about another thing.
func otherPair(a, b *cell, placingOf func(*cell) *placing) i18n.Text {
	if placingOf(a).hasOtherLabel(a) && placingOf(b).hasOtherLabel(b) {
		return belongsTo(a)
	}
	return lo.CoalesceOrEmpty(placingOf(a).otherPartner(a, b), placingOf(b).otherPartner(b, a))
}

// otherPartner objects if the sentence names the row of a cell, and not the different one that this is compared with.
func (p *placing) otherPartner(own, partner *cell) i18n.Text {
	namesRival := p.cues.has(rank) || p.said["next"] || p.said["second"] || p.said["runner"] || p.said["other"] || p.said["rest"]
	if partner.row.isTotal || namesRival && !p.change.has(rises|falls) {
		return ""
	}
	for _, m := range p.bindingLabels {
		if !slices.Contains(own.row.labels, m.label) || m.label.column == nil {
			continue
		}
		alike := lo.Filter(partner.row.labels, func(l *label, _ int) bool { return l.isOfKind(m.label) })
		isMeant := func(l *label) bool {
			isSaid := lo.EveryBy(l.stems, func(stem string) bool { return p.said[stem] }) || l.country != "" && len(p.countriesIn()) > 1
			return isSaid || strings.EqualFold(l.text, m.label.text)
		}
		if len(alike) > 0 && !slices.ContainsFunc(alike, isMeant) {
			return takesIn(partner)
		}
	}
	return ""
}
