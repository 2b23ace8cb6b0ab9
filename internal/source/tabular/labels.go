package tabular

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// figure is what a row's label says that it holds about other rows.
type figure int

const (
	noFigure figure = iota
	totalFigure
	meanFigure
	minFigure
	maxFigure
	countFigure
	// otherFigure is one that is not checked, such as a median.
	otherFigure
)

func (f figure) isExtreme() bool { return f == minFigure || f == maxFigure }

// label is what a row is called. It is only a claim: Max is a name too, and Average a rating.
type label struct {
	figure figure
	// bare says that the label is just the word, unlike "North Total" and "Total Energies".
	bare bool
	// mayBeValue says that other cells stand before it, such as the row's number.
	mayBeValue bool
	// oneWord is bare, wherever the label stands, and column is its place in the row.
	oneWord bool
	column  int
	// text is empty for a row of numbers with no label, which may be a total.
	text string
}

const (
	totalWords = `(grand |sub[- ]?)?totals?|sum|(zwischen|gesamt|end)?summen?|gesamt(ergebnis|betrag)?|(teil)?ergebnis|insgesamt|zusammen|총? ?합 ?계|[소총] ?계|계|전체|총 ?금?액`
	meanWords  = `averages?|avg\.?|mean|(durch)?schnitte?|durchschn\.?|mittelwerte?|(tages|wochen|monats|quartals|jahres|gesamt)(mittel(wert)?|schnitt)|ø|⌀|평 ?균`
)

var (
	// bareLabels are the labels that are just such a word, in lower case.
	bareLabels = map[figure]*regexp.Regexp{
		totalFigure: justWords(totalWords),
		meanFigure:  justWords(meanWords + `|means|mittel`),
		minFigure:   justWords(`min(\.|imum)?|lowest|tiefstwert|최[소솟저]값?`),
		maxFigure:   justWords(`max(\.|imum)?|highest|höchstwert|최[대댓고]값?`),
		countFigure: justWords(`count|anzahl|개수|건수`),
		otherFigure: justWords(`median|std?\.? ?dev\.?|standard deviation|standardabweichung|중앙값|표준 ?편차`),
	}
	// totalWord and meanWord are the first or the last word of a longer label. German and Korean join them to other words.
	totalWord = regexp.MustCompile(`^(` + totalWords + `|gesamt\pL+|\pL+summe|übertrag|\pL*[소합총누]계\pL*|[일월]계|요약)$`)
	meanWord  = regexp.MustCompile(`^(` + meanWords + `|\pL*(durchschnitt|평균)\pL*)$`)
	// endsInMean is a label such as National average, unlike Average order value.
	endsInMean = regexp.MustCompile(`(\baverages?|\bavg\.?|durchschnitt|mittelwert|평균)$`)
	// partial is a total after which the rows go on.
	partial = regexp.MustCompile(`sub ?total|zwischen|teil|monats|übertrag|[소일월누] ?계`)
	// rating is a step of a scale, and no average.
	rating = regexp.MustCompile(`^(above|below|über|unter) `)
	// perPeriod marks an average that may be larger than every row, as a quarter's is above rows of months.
	perPeriod = regexp.MustCompile(`\bper\b|\bpro\b|\bje\b|week|month|quarter|year|annual|woche|monat|quartal|jahr|[주월연]|분기`)
	// labelHints has a part of every label, and is quicker to look for than the patterns.
	labelHints = []string{
		"total", "sum", "gesamt", "ergebnis", "zusammen", "계", "전체", "총", "av", "mean", "schnitt", "mittel", "ø", "⌀", "균",
		"min", "max", "lowest", "highest", "최", "count", "anzahl", "개수", "건수", "median", "dev", "abweichung", "중앙", "편차",
		"übertrag", "요약", "durchschn", "höchst", "tiefst",
	}
	// prose is a heading of notes, or text that no list has for a name: it has a colon, is a sentence, or has five words.
	prose     = regexp.MustCompile(`(?i)^((foot)?notes?|sources?|remarks|comments|hinweise?|anmerkungen|quellen?|비고|주석|참고)$|:( |$)|\S+ \S+ \S+[.!]$|니다\.?$|(\S+ ){4}\S`)
	noteStart = regexp.MustCompile(`(?i)^((sources?|notes?|quellen?|hinweise?|anmerkung(en)?|stand|출처|자료|주\d?) ?[:)]|[*※©]|\d\) )`)
)

func justWords(words string) *regexp.Regexp { return regexp.MustCompile(`^(` + words + `)$`) }

// labelCells is how many of a row's first cells may hold any label. Further right, it needs an empty cell before it, or names a statistic before a number.
const labelCells = 3

// labelOf finds the label of a row that has numbers.
func labelOf(r row) label {
	first := slices.IndexFunc(r.cells, func(cell string) bool { return cell != "" })
	var found label
	for i := first; i < min(len(r.cells)-1, max(labelCells, first+1)); i++ {
		own := readLabel(r.cells[i])
		own.column = i
		// Further right, Average or Max is a value of its column more often than not.
		if own.figure == totalFigure || own.figure != noFigure && i == first {
			found = own
		} else if (own.bare || own.figure == meanFigure) && found.figure == noFigure {
			found = own.asPossibleValue(i)
		}
		if found.bare {
			break
		}
	}
	if found.figure != noFigure && slices.ContainsFunc(r.cells[first+1:], hasDigit) {
		return found
	}
	if far := labelAfterGap(r); far.figure != noFigure {
		return far
	}
	if far := statisticBeforeNumber(r); far.figure != noFigure {
		return far
	}
	if first > 0 && !slices.ContainsFunc(r.cells, func(cell string) bool { return cell != "" && !isNumber(cell) }) {
		return label{figure: totalFigure}
	}
	return label{}
}

func (l label) asPossibleValue(column int) label {
	return label{figure: l.figure, text: l.text, mayBeValue: true, oneWord: l.oneWord, column: column}
}

// statisticBeforeNumber finds a word such as Average to the right of the first cells.
func statisticBeforeNumber(r row) label {
	for i := labelCells; i < len(r.cells)-1; i++ {
		if hasDigit(r.cells[i]) || r.cells[i+1] != "" && !hasDigit(r.cells[i+1]) {
			continue
		}
		own := readLabel(r.cells[i])
		if own.figure > totalFigure && slices.ContainsFunc(r.cells[i+1:], isNumber) {
			return own.asPossibleValue(i)
		}
	}
	return label{}
}

// labelAfterGap finds a total's label anywhere after an empty cell, also to the right of its amount.
// It never counts as bare, since Total may as well be a value of its column.
func labelAfterGap(r row) label {
	gap := slices.Index(r.cells, "")
	if gap < 0 {
		return label{}
	}
	for _, cell := range r.cells[gap+1:] {
		own := readLabel(cell)
		if own.figure == totalFigure && slices.ContainsFunc(r.cells, isNumber) {
			return label{figure: totalFigure, text: own.text}
		}
	}
	return label{}
}

// wordsOf splits a label at blanks, and at the signs that people join or stress words with.
func wordsOf(cell string) []string {
	return strings.FieldsFunc(strings.ToLower(cell), func(r rune) bool { return strings.ContainsRune(" -–/_:*()[]<>【】", r) })
}

func hasDigit(cell string) bool { return strings.ContainsFunc(cell, unicode.IsDigit) }

func readLabel(cell string) label {
	if len(cell) > 60 || !strings.ContainsFunc(cell, func(r rune) bool { return r > '9' }) {
		return label{}
	}
	lower := strings.ToLower(cell)
	if !slices.ContainsFunc(labelHints, func(hint string) bool { return strings.Contains(lower, hint) }) {
		return label{}
	}
	words := wordsOf(lower)
	text := strings.Join(words, " ")
	for figure, pattern := range bareLabels {
		if pattern.MatchString(text) {
			return label{figure: figure, bare: true, oneWord: true, text: text}
		}
	}
	first, last := words[0], words[len(words)-1]
	isTotal := totalWord.MatchString(first) || totalWord.MatchString(last) || strings.HasPrefix(text, "grand total ")
	isMean := slices.ContainsFunc(words, meanWord.MatchString) && !rating.MatchString(text)
	switch {
	// Total/Average has sums in some columns and means in others.
	case isTotal && (!isMean || strings.Contains(cell, "/")):
		return label{figure: totalFigure, text: text}
	case isMean:
		return label{figure: meanFigure, text: text}
	}
	return label{}
}

// mentions reports whether the label repeats one of the cells, as "North Total" does below a row of North.
func (l label) mentions(cells []string) bool {
	return slices.ContainsFunc(cells, func(cell string) bool {
		return cell != "" && !isNumber(cell) && strings.Contains(" "+l.text+" ", " "+strings.Join(wordsOf(cell), " ")+" ")
	})
}
