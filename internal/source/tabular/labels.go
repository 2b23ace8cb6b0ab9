package tabular

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// figure is what a row's name says that it holds.
type figure uint8

const (
	noFigure figure = iota
	totalFigure
	meanFigure
	minFigure
	maxFigure
	countFigure
	// spreadFigure is a statistic that is not checked, such as a median.
	spreadFigure
	balanceFigure
	// resultFigure may follow from other rows, as Net pay or All regions does.
	resultFigure
	// partFigure repeats a part of the row above it.
	partFigure
	taxFigure
	// ratingFigure is a step of a scale, such as Good. In a column of those, Average is a rating too.
	ratingFigure
)

func (f figure) isStatistic() bool { return meanFigure <= f && f <= spreadFigure }

func (f figure) isExtreme() bool { return f == minFigure || f == maxFigure }

// label is what a row is called. It is only a claim: Max is a name too, and Average a rating.
type label struct {
	figure figure
	// bare says that the name is just the word, unlike North Total and Total Energies.
	bare bool
	// leads says that no other cell stands before it.
	leads  bool
	column int
	// text is the name as spelled returns it.
	text string
}

// vocabulary has the names of one figure. A word too many here costs only a question.
type vocabulary struct {
	figure figure
	// bare are whole names, without blanks.
	bare []string
	// parts are looked for in a name as spelled returns it. A name with one of the exceptions does not count.
	parts, exceptions []string
}

// vocabularies are tried in this order.
var vocabularies = []vocabulary{
	{figure: partFigure, parts: strings.Fields("^_of_which_ ^_thereof_ ^_davon_ ^_darunter_ ^_그중_ ^_그_중_")},
	{
		figure: meanFigure,
		bare: strings.Fields("average averages avg mean means durchschnitt durchschnitte durchschn schnitt mittel mittelwert mittelwerte " +
			"tagesmittel monatsmittel jahresmittel ø ⌀ 평균"),
		parts:      strings.Fields("_average_ _averages_ _avg_ _mean_ durchschn _schnitt_ nschnitt_ sschnitt_ tschnitt_ mittelwert _ø_ _⌀_ 평균"),
		exceptions: strings.Fields("_above_ _below_ ^_über_ ^_unter_ 이상 이하"),
	},
	{
		figure: totalFigure,
		bare: strings.Fields("total totals grandtotal subtotal subtotals sum totalaverage summe summen zwischensumme gesamtsumme endsumme gesamt " +
			"gesamtergebnis gesamtbetrag ergebnis teilergebnis insgesamt zusammen übertrag 합계 총합계 소계 총계 계 전체 총액 총금액"),
		parts: strings.Fields("_total_ _totals_ _subtotal _sum_ summe_ summen_ _gesamt _insgesamt_ _zusammen_ _ergebnis_ _teilergebnis_ _year_to_date_ " +
			"합계 소계 총계 누계 총액 _일계_ _월계_ _계_ _전체_ _요약_"),
	},
	{figure: minFigure, bare: strings.Fields("min minimum lowest tiefstwert 최소 최소값 최솟값 최저"), parts: strings.Fields("_min_ _minim _lowest_ _smallest_ _worst_ niedrigst tiefst kleinste 최소 최저")},
	{figure: maxFigure, bare: strings.Fields("max maximum highest höchstwert 최대 최대값 최댓값 최고"), parts: strings.Fields("_max_ _maxim _highest_ _largest_ _best_ höchst größte 최대 최고")},
	{figure: countFigure, bare: strings.Fields("count anzahl 개수 건수"), parts: strings.Fields("_count_ _number_of_ anzahl_ 개수 건수")},
	{figure: spreadFigure, bare: strings.Fields("median stdev stddev standarddeviation standardabweichung stabw 중앙값 표준편차"), parts: strings.Fields("_median 중앙값")},
	{
		figure: balanceFigure,
		parts: strings.Fields("balance _bal_ ing_cash_$ _previous_cash_ _previous_statement_ _last_statement_ _cash_on_hand_ _cash_in_hand_ ing_float_ _forward_$ _fwd_ _carried_ _carryover_ _carry_over_ " +
			"_b_f_ _c_f_ _b_d_$ _c_d_$ ^_bf_$ ^_cf_$ ^_opening_$ ^_closing_$ saldo bestand kontostand kassenstand anfangs endstand schlussstand endkapital startkapital " +
			"guthaben vortrag _übertrag_ _eb_wert_ ^_stand_$ ^_stand_am_ ^_stand_per_ _alter_stand_ _neuer_stand_ 잔액 잔고 이월 시재"),
		exceptions: strings.Fields("equity eigenkapital sachkonten 잉여금 _paid_ _payment_ _transfer_ _fee_ _interest_ _paypal_ zins gebühr auflad 수수료 이자"),
	},
	{
		figure: resultFigure,
		parts: strings.Fields("^_net_ ^_gross_ ^_netto ^_brutto _profit_ _loss_$ ^_ebit _income_before_ _income_after_ _surplus_ ^_difference_$ ^_differenz_$ _amount_due_ _take_home_ " +
			"^_all_ ^_alle_ _overall_ _combined_ ergebnis_ überschuss gewinn_ verlust_ fehlbetrag endbetrag rechnungsbetrag ^_auszahlung " +
			"^_총 ^_전국_ 이익_ 손실_ 손익_ _차액_ 실수령 실지급 차인지급"),
		exceptions: strings.Fields("_sharing_ _tax_on_ _steuern_auf_ 총무 잡이익 잡손실 환산 처분 평가"),
	},
	{figure: taxFigure, parts: strings.Fields("_tax_ _vat_ _gst_ _mwst_ _ust_ mehrwertsteuer umsatzsteuer 부가세 부가가치세 세액")},
	{
		figure: ratingFigure,
		bare: strings.Fields("excellent outstanding great verygood good fair poor verypoor bad weak strong aboveaverage belowaverage " +
			"sehrgut gut schlecht hoch niedrig gering groß klein schwer leicht 우수 양호 미흡 좋음 나쁨 높음 낮음 평균이상 평균이하"),
	},
}

// bareNames has the figure of each bare name. anyPart finds in one go whether a name has any of the parts, which most have not.
var bareNames, anyPart = indexVocabularies()

func indexVocabularies() (map[string]figure, *strings.Replacer) {
	figures := map[string]figure{}
	var pairs []string
	for _, v := range vocabularies {
		for _, name := range v.bare {
			figures[name] = v.figure
		}
		for _, part := range v.parts {
			pairs = append(pairs, part, "")
		}
	}
	return figures, strings.NewReplacer(pairs...)
}

const (
	// maxName is the length of the longest cell that is read as a row's name.
	maxName = 60
	// labelCells is how many of a row's first cells may hold any name. Further right stand remarks, so a name must be bare there, or follow an empty cell.
	labelCells = 3
)

// labelOf finds the most telling name among a row's cells.
func labelOf(r row) label {
	var found label
	leads, afterEmpty := true, false
	for i, cell := range r.cells {
		if cell == "" {
			afterEmpty = true
			continue
		}
		own := readLabel(cell)
		own.column, own.leads = i, leads
		leads = false
		inPlace := i < labelCells || afterEmpty || own.bare || own.figure == balanceFigure
		if inPlace && own.weight() > found.weight() {
			found = own
		}
	}
	return found
}

func (l label) weight() int {
	switch {
	case l.figure == noFigure:
		return 0
	case l.figure == ratingFigure:
		return 1
	case l.figure != totalFigure:
		return 2
	case !l.bare:
		return 3
	}
	return 4
}

var (
	// spacedOut is a Korean word with blanks between its syllables, as spelled returns it.
	spacedOut = regexp.MustCompile(`^\^(_\p{Hangul}){3,}_\$$`)
	// hexID has letters among its digits that may read as b/f or c/d.
	hexID = regexp.MustCompile(`^[\w-]*\d[a-fA-F]{1,2}([\d_-][\w-]*)?$`)
)

func readLabel(cell string) label {
	if len(cell) > maxName || !strings.ContainsFunc(cell, isNameRune) {
		return label{}
	}
	text := spelled(cell)
	if spacedOut.MatchString(text) {
		text = "^_" + strings.ReplaceAll(strings.Trim(text, "^$"), "_", "") + "_$"
	}
	if f, isBare := bareNames[strings.ReplaceAll(strings.Trim(text, "^$"), "_", "")]; isBare {
		return label{figure: f, bare: !hasDigit(cell), text: text}
	}
	if len(anyPart.Replace(text)) == len(text) {
		return label{}
	}
	has := func(part string) bool { return strings.Contains(text, part) }
	for _, v := range vocabularies {
		fits := slices.ContainsFunc(v.parts, has) && !slices.ContainsFunc(v.exceptions, has)
		if fits && (v.figure != balanceFigure || !hexID.MatchString(cell)) {
			return label{figure: v.figure, text: text}
		}
	}
	return label{}
}

// spelled writes a name's words in lower case, with marks for where they and the name begin and end: Net pay 2026 becomes ^_net_pay_$.
func spelled(cell string) string {
	var text strings.Builder
	text.Grow(len(cell) + 4)
	text.WriteByte('^')
	inWord := false
	for _, r := range cell {
		if !isNameRune(r) {
			inWord = false
			continue
		}
		if !inWord {
			text.WriteByte('_')
		}
		inWord = true
		text.WriteRune(unicode.ToLower(r))
	}
	text.WriteString("_$")
	return text.String()
}

func isNameRune(r rune) bool { return unicode.IsLetter(r) || r == '⌀' }

func hasDigit(cell string) bool { return strings.ContainsFunc(cell, unicode.IsDigit) }

// isPartial reports whether a total's name says that the rows go on below it.
func (l label) isPartial() bool {
	return slices.ContainsFunc([]string{"_sub", "zwischen", "teil", "monats", "übertrag", "소계", "소_계", "일계", "월계", "월_계", "누계", "누_계"},
		func(part string) bool { return strings.Contains(l.text, part) })
}

// afterBalance are the words that may follow Balance in the name of one.
var afterBalance = strings.Fields("as at on of per from to in for after before b c bf cf brought carried forward fwd due owed owing outstanding remaining left " +
	"payable available start end beginning opening closing last previous prior this today now total cash bank account checking savings sheet usd eur gbp chf krw")

// namesAThing reports whether the word Balance only describes another, as in Balance board.
func (l label) namesAThing() bool {
	_, rest, _ := strings.Cut(l.text, "_balance_")
	next, _, goesOn := strings.Cut(rest, "_")
	return l.figure == balanceFigure && goesOn && !slices.Contains(afterBalance, next) && monthOf(next) == 0
}

// isSummary reports whether the name is just a word for a total or a statistic.
func (l label) isSummary() bool { return l.bare && l.figure != ratingFigure }
