package tabular

import (
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"belfry/internal/apperr"
)

const amountWords = `amounts?|prices?|totals?|(^|_)(sum|fees?)|revenues?|sales|costs?|balance|profit|income|salary|budget|spend|quantity|qty|units|debits?|credits?|` +
	`betrag|preis|summe|umsatz|kosten|saldo|gewinn|gehalt|menge|anzahl|wert|액|가격|매출|단가|비용|수량|합계|입금|출금`

var (
	// amountsName ends in a word for amounts, with at most a currency, a period or the like after it, or begins with one of the plainest.
	amountsName = regexp.MustCompile(`(` + amountWords + `)(_(in|net|gross|netto|brutto|eur|usd|gbp|chf|krw|원|ytd|q?\d+))*$|^(amount|total|betrag|summe)_`)
	// mentionsAmounts has such a word anywhere, or one that is less sure.
	mentionsAmounts = regexp.MustCompile(amountWords + `|(^|_)(paid|owed|due|amt|arr|mrr|bezahlt)($|_)`)
	// identifiesName is that of a column whose numbers identify something, and are never added up.
	identifiesName = regexp.MustCompile(`(^|_)(ticket|phone|telephone|mobile|fax|tel|telefon|zip|plz|room|raum|sku|ref|` +
		`reference|number|beleg|voucher|receipt|lfd|center|centre)$|stelle$|전화|연락처|` +
		`^(size|größe|사이즈|floor|etage|층|grade|class|klasse|model|modell|tenor|term)$`)
	// almostNumber is one number, or a range, with a few other characters around it.
	almostNumber = regexp.MustCompile(`^\D{0,10}\d[\d.,' ]*([-–~] ?\D?\d[\d.,' ]*)?\D{0,12}$`)
	// thousands is a number with its digits in groups of three.
	thousands = regexp.MustCompile(`(^|[^\d.,])\d{1,3}([,.']\d{3})+([.,]\d\d)?($|[^\d.,])`)
	currency  = regexp.MustCompile(`\p{Sc}|\d ?[원円元]|` + currencyCodes)
	// changesValue are the units without which a number means another: a scale, a side of an account, a share.
	changesValue = regexp.MustCompile(`(?i)^(k|m|mm|mn|b|bn|tsd|mio|mrd|cr|dr|s|h|%|천|만|억|천원|만원|억원)$`)
	// scaleUnit is one of those that can be nothing else.
	scaleUnit = regexp.MustCompile(`^(M|(?i:k|mn|bn|tsd|mio|mrd|teur)|T€|[천만억]원?|백만원?)$`)
	// band is a range of amounts, as a survey offers them.
	band = regexp.MustCompile(`\d\D{0,3}([-–~]| to | bis ) ?\D?\d`)
	// clothingSize stands among numbers that are sizes too.
	clothingSize = regexp.MustCompile(`^(\d?X{0,3}[SL]|M)$`)
	// timeLike could be a day, a month or a time of day, as 14.03, 2026.03 and 8.30 could.
	timeLike = regexp.MustCompile(`^(\d\d?|(19|20)\d\d)\.\d\d($|\D)`)
	// amountInWords is spelled out, or says that it is the same as the one above.
	amountInWords = regexp.MustCompile(`(?i)^(?:[〃″"”„'’ -]*[〃″"”„'’][〃″"”„'’ -]*|ditto\.?|dito\.?|dt?o\.|desgl\.|idem|same|(?:same as|as|see) above|s\. ?o\.|(?:wie|siehe) oben|상동|동상|동일|위와 ?(?:같음|동일)|` +
		`(?:일?금 ?)?[일이삼사오육칠팔구 ]*[십백천만억조][일이삼사오육칠팔구십백천만억조 ]*원? ?정?|` +
		`(?:(?:a|and|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|[a-z]{3,5}teen|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|hundred|thousand|million)\b[ -]?){2,}(?:dollars?|euros?|pounds?)?|` +
		`(?:one|two|three|four|five|six|seven|eight|nine|ten|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|hundred|thousand)(?: dollars?| euros?| pounds?)?|` +
		`(?:(?:eins?|zwei|drei|vier|fünf|sechs?|sieb(?:en)?|acht|neun|zehn|elf|zwölf|zwan|zig|ßig|und|hundert|tausend) ?)+(?:euro)?)$`)
	placeholders = []string{"tbd", "tba", "tbc", "pending", "open", "unknown", "missing", "offen", "unbekannt", "ausstehend", "fehlt", "미정", "없음", "대기", "보류"}
)

// namesAmounts reports whether a column's name, as an identifier, says that it holds amounts.
func namesAmounts(name string) bool {
	return amountsName.MatchString(name) && !codeName.MatchString(name)
}

// isPlaceholder reports whether a word stands for an amount that is not yet known.
func isPlaceholder(cell string) bool {
	return len(cell) < 12 && slices.Contains(placeholders, strings.ToLower(cell))
}

// maxWords is how many of the words among a column's numbers a note names.
const maxWords = 5

// amountSigns counts what speaks for a column of amounts.
type amountSigns struct {
	// numeric are the cells with a digit, or that are a number without one. The others are words.
	numeric, placeholders int
	words                 []string
	// almost are no numbers, but nearly, as "ca. 1,200" is.
	almost int
	// banded says that one of the first of those is a range.
	banded bool
	// marked have a currency, a fraction or groups of digits, and priced a currency.
	marked, priced int
	// cents have two decimal places, and large three digits or more before them.
	cents, large int
	// timeLike are those with cents that could be days or times.
	timeLike int
	// scaled have a word for thousands or more, sided the side of an account, and lettered a currency in letters.
	// unread are those of them that are no number until the person says so.
	scaled, sided, lettered, unread int
	// lengths has the lengths of the lettered cells. Codes tend to have just one.
	lengths map[int]bool
	// garbled is, for each decimal mark, the first cell with a digit that is no number.
	garbled [len(marks)]example
	// bare is the first number above zero that has no unit, and withUnit the first that has one.
	bare, withUnit example
	quantities     quantities
}

func (a *amountSigns) observe(line int, cell string, numbers [len(marks)]number) {
	n := numbers[0]
	if !n.ok {
		n = numbers[1]
	}
	if !n.ok && !strings.ContainsFunc(cell, unicode.IsDigit) {
		a.observeWord(line, cell)
		return
	}
	a.numeric++
	for i := range marks {
		if !numbers[i].ok {
			a.garbled[i].keep(line, cell)
		}
	}
	if n.ok && n.unit == "" && n.value != 0 {
		a.bare.keep(line, cell)
	}
	if n.unit != "" {
		a.withUnit.keep(line, cell)
	}
	if !n.ok || n.unit != "" {
		a.observeAffix(cell, n.ok)
	}
	if !n.ok {
		a.quantities.observe(line, cell)
	}
	almost := !n.ok && len(cell) <= 40 && (almostNumber.MatchString(cell) || isKoreanAmount(cell))
	if almost {
		a.almost++
		a.banded = a.banded || a.almost <= sampleRows && band.MatchString(cell)
	}
	if hasCents(cell) {
		a.cents++
		// One that is no time settles the matter, so the pattern is spared the rest.
		if a.timeLike == a.cents-1 && timeLike.MatchString(cell) {
			a.timeLike++
		}
	}
	if math.Abs(n.value) >= 100 {
		a.large++
	}
	switch {
	case isPriced(cell, n, almost):
		a.priced++
		a.marked++
	case n.ok && strings.ContainsAny(cell, ".,"), almost && strings.ContainsAny(cell, ".,'") && thousands.MatchString(cell):
		a.marked++
	case almost && hasCents(cell) && !strings.ContainsFunc(cell, unicode.IsLetter):
		a.marked++
	}
}

// hasCents reports whether a cell's last digits are two that follow a point or a comma.
func hasCents(cell string) bool {
	last := strings.LastIndexAny(cell, "0123456789")
	return last > 2 && isDigit(cell[last-1]) && (cell[last-2] == '.' || cell[last-2] == ',') && isDigit(cell[last-3])
}

func isPriced(cell string, n number, almost bool) bool {
	if !almost && n.unit == "" {
		return false
	}
	if n.formatted || strings.ContainsFunc(n.unit, func(r rune) bool { return unicode.Is(unicode.Sc, r) }) {
		return true
	}
	// The pattern is slow, and most names with a number have none of these.
	hinted := strings.ContainsFunc(cell, func(r rune) bool { return r == '$' || r > '~' || strings.ContainsRune("DRPFYW", r) })
	return hinted && currency.MatchString(cell)
}

func (a *amountSigns) observeAffix(cell string, isNumber bool) {
	switch {
	case isKoreanAmount(cell):
		a.scaled++
	case len(cell) > 30, !strings.ContainsFunc(cell, unicode.IsLetter), startsWithWord(cell) && isDigit(cell[len(cell)-1]):
		return
	// 12B is a seat or a class more often than not.
	case scaled.MatchString(cell) && (!strings.HasSuffix(strings.ToUpper(cell), "B") || strings.ContainsAny(cell, ".,")):
		a.scaled++
	case sided.MatchString(cell) && strings.ContainsAny(cell, "Rr"):
		a.sided++
	case lettered.MatchString(cell):
		a.lettered++
		if a.lengths == nil {
			a.lengths = map[int]bool{}
		}
		a.lengths[len(cell)] = true
	default:
		return
	}
	if !isNumber && (AsNumbers.parse(cell, Point).ok || AsNumbers.parse(cell, Comma).ok) {
		a.unread++
	}
}

func (a *amountSigns) observeWord(line int, cell string) {
	if isPlaceholder(cell) {
		a.placeholders++
	}
	if len(a.words) <= maxWords && !slices.Contains(a.words, cell) {
		a.words = append(a.words, strings.Clone(cell))
	}
	// Stored as empty, such a word would be missing from the sum. A column of many words and no numbers is text anyway.
	mayMatter := a.numeric > 0 || len(a.words) <= maxWords
	if mayMatter && a.garbled[0].line*a.garbled[1].line == 0 && amountInWords.MatchString(cell) {
		for i := range marks {
			a.garbled[i].keep(line, cell)
		}
	}
}

// likeness says how much a column looks like amounts.
type likeness int

const (
	noAmounts likeness = iota
	// unclear would be text, although some or all of its values read as amounts.
	unclear
	// mayBeAmounts has only the form of its numbers, which sizes and grades have too.
	mayBeAmounts
	// surelyAmounts has its name or a currency.
	surelyAmounts
)

func (c *column) likeness() likeness {
	numbers := c.numbers.most() + c.signs.almost
	switch {
	case numbers == 0, numbers*2 < c.signs.numeric, c.namedCode, c.holdsMonths(), c.mostly(&c.dates):
		return noAmounts
	case c.signs.banded && c.numbers.most()+c.signs.unread == 0:
		return noAmounts
	case c.namedAmounts && (c.numbers.most()+c.signs.marked > 0 || numbers*2 >= c.values):
		return surelyAmounts
	}
	many := (numbers+min(c.signs.placeholders, 3*c.signs.marked))*10 >= c.values*3
	// A few words, such as Free and Pickup, stand for no amount, however often they come.
	many = many || len(c.signs.words) <= maxWords && (c.numbers.most() > 1 || c.signs.marked+c.signs.large > 0)
	switch {
	case many && c.signs.priced*2 >= c.signs.numeric:
		return surelyAmounts
	case c.code.line > 0:
		return noAmounts
	case many && c.signs.marked*2 >= c.signs.numeric:
		return mayBeAmounts
	case c.padded.line == 0 && c.isUnclear(many):
		return unclear
	}
	return noAmounts
}

// isUnclear reports whether a column with no sure sign of amounts has values that would read as such.
// many says that a good part of its values are numbers, or nearly.
func (c *column) isUnclear(many bool) bool {
	if c.mostly(&c.numbers) && !c.hasMixedUnits() && c.signs.unread == 0 {
		// Kept as text among numbers, "2.000 (open)" would count as 2 in a sum, and a word as 0 in a mean.
		garbled := c.signs.almost > 0 && startsWithDigit(c.signs.garbled[c.numbers.best()[0]].text)
		return !c.identifiesRows() && (garbled || len(c.signs.words) > 0 && !slices.ContainsFunc(c.signs.words, clothingSize.MatchString))
	}
	named := mentionsAmounts.MatchString(c.Name)
	readable := c.numbers.most() + c.signs.unread
	switch {
	case named:
		return readable*2 >= c.signs.numeric
	case !many || readable < c.signs.numeric, slices.ContainsFunc(c.signs.words, clothingSize.MatchString):
		return false
	case c.signs.lettered > 0:
		return len(c.signs.lengths) > 2
	}
	if c.signs.unread > 0 || (c.signs.scaled+c.signs.sided)*2 >= c.signs.numeric {
		return true
	}
	// A few names that are numbers are usual in the column that labels the rows.
	return !c.hasMixedUnits() && (readable > 1 || c.signs.large > 0) && !c.first
}

func startsWithDigit(text string) bool { return text != "" && isDigit(text[0]) }

// holdsAmounts reports whether the column is numbers whatever words stand among them. Those words are stored as empty,
// since SQL would count them as zero in a mean, and as larger than any number in a comparison.
func (c *column) holdsAmounts() bool {
	if c.readAs != "" {
		return c.readAs.isNumeric()
	}
	like := c.likeness()
	understood := c.signs.numeric + c.signs.placeholders
	return like == surelyAmounts && understood*2 >= c.values || like != noAmounts && understood == c.values && (like == mayBeAmounts || c.mostly(&c.numbers) && c.signs.almost == 0)
}

// hasMixedUnits is also true when only some of the numbers have a unit that changes their value.
func (c *column) hasMixedUnits() bool {
	return c.otherUnit.line > 0 || c.signs.bare.line > 0 && changesValue.MatchString(c.unit)
}

// question asks about a column that looks like amounts, and whose sum would be wrong or unknown. It is nil for any other.
func (c *column) question() error {
	switch {
	case c.readAs == AsText, c.readAs == WithoutUnits:
		return nil
	case c.readAs != "":
		return c.unitsQuestion()
	case c.likeness() == noAmounts:
		return nil
	}
	way := c.numbers.best()[0]
	odd := c.signs.garbled[way]
	if odd.line == 0 && c.hasMixedUnits() {
		return c.unitsQuestion()
	}
	if odd.line == 0 && scaleUnit.MatchString(c.unit) {
		return c.scaleQuestion(c.signs.withUnit)
	}
	if odd.line == 0 && !c.holdsAmounts() {
		odd = c.numbers.ways[way].misfit
	}
	if odd.line == 0 {
		return nil
	}
	if c.mixesMarks() && odd == c.proves[1-way] {
		return columnError{apperr.Invalid("columns", "line %d, column %s: %.40q has another decimal mark than %.40q; say whether to read the column as numbers, each with its own mark, or as text",
			odd.line, c.Name, odd.text, c.proves[way].text), c.Name}
	}
	if c.signs.unread > 0 && AsNumbers.parse(odd.text, marks[way]).ok {
		return c.scaleQuestion(odd)
	}
	return columnError{apperr.Invalid("columns", "line %d, column %s: %.40q is no number, though the column looks like amounts; correct the file, or say whether to read the column as numbers without such values, or as text",
		odd.line, c.Name, odd.text), c.Name}
}

// unitsQuestion asks about numbers that cannot be added up as they are. It is nil when they have one unit.
func (c *column) unitsQuestion() error {
	if !c.hasMixedUnits() {
		return nil
	}
	odd := c.otherUnit
	if odd.line == 0 {
		odd = c.signs.bare
	}
	if sided.MatchString("0 " + c.unit) {
		return columnError{apperr.Invalid("columns", "line %d, column %s: %.40q is not marked %s, as other values are; say whether debits or credits are negative, or read the column as text",
			odd.line, c.Name, odd.text, c.unit), c.Name}
	}
	if c.readAs == "" && c.signs.scaled > 0 {
		return c.scaleQuestion(odd)
	}
	return columnError{apperr.Invalid("columns", "line %d, column %s: %.40q is not in %s, as other values are; say whether to read the column as numbers without their units, or as text",
		odd.line, c.Name, odd.text, c.unit), c.Name}
}

func (c *column) scaleQuestion(odd example) error {
	return columnError{apperr.Invalid("columns", "line %d, column %s: %.40q may be an amount or a code; say whether to read the column as numbers, with thousands and millions multiplied out, or as text",
		odd.line, c.Name, odd.text), c.Name}
}
