package figure

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"

	columntable "belfry/internal/table"
)

// unit is what is known of the kind of a number in the evidence.
type unit uint8

const (
	anyUnit unit = iota
	// percentage is a share or a change in hundredths, which may be stored as a fraction.
	percentage
	// amount is no percentage, and count is no money either.
	amount
	count
	// identifier names something, as a year or a store's number does.
	identifier
)

// allows reports whether a figure may stand for a number of this unit.
func (u unit) allows(n number) bool {
	switch {
	case n.percent:
		return u == anyUnit || u == percentage
	case n.money:
		return u == anyUnit || u == amount
	}
	return true
}

// column is a column of a table.
type column struct {
	table *table
	place int
	name  string
	stems []string
	cues  cue
	unit  unit
	// when is the date in its name, as for a table with a column for each year.
	when period
	// about is the time that its query asked for in this column alone, or else the month in a name such as dec_revenue.
	about period
	// measures says that it has numbers which may be added and compared, and whole that none of them has a fraction.
	measures, whole bool
}

var wordStart = regexp.MustCompile(`(\p{Ll})(\p{Lu})`)

func newColumn(t *table, name string) *column {
	spaced := wordStart.ReplaceAllString(name, "$1 $2")
	c := &column{table: t, place: len(t.columns), name: name, stems: stemsOf(spaced), cues: cuesIn(spaced), whole: true}
	if dates := datesIn(strings.ReplaceAll(name, "_", " "), time.Time{}); len(dates) > 0 && !dates[0].slashed && !c.isChange() {
		c.when = dates[0].period
	}
	c.about = lo.CoalesceOrEmpty(t.source.periodOfColumn(name), c.monthInName())
	return c
}

// key is the column's name as a citation writes it.
func (c *column) key() string { return keyOf(c.name) }

func keyOf(name string) string {
	name = strings.ReplaceAll(name, "%", " pct ")
	return strings.Join(strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !isWordy(r) }), "_")
}

// The names of columns, as keys.
var (
	percentName = regexp.MustCompile(`pct|percent|prozent|퍼센트`)
	// ratioName may be a percentage, but need not: an hourly rate is none.
	ratioName = regexp.MustCompile(`(^|_)(rate|share|ratio|margin|growth|change|wow|mom|yoy|discount|progress|usage|uptime)(_|$)|anteil|quote|änderung|비율|비중|률|율`)
	moneyName = regexp.MustCompile(`revenue|amount|price|cost|value|spend|profit|income|(^|_)(aov|gbp|usd|eur|krw)(_|$)|umsatz|betrag|preis|kosten|wert|매출|금액|가격|비용`)
	countName = regexp.MustCompile(`(^|_)(n|cnt|count|num|number|qty|quantity|units|orders|invoices|customers|users|visits|items|lines|rows|` +
		`transactions|tickets|products|sessions)(_|$)|anzahl|menge|stück|bestellungen|rechnungen|kunden|건수|수량|개수|주문수|고객수`)
	// idName is a thing in the singular, or its words joined, as a database gives them that knows no capitals.
	idName   = regexp.MustCompile(`^(?:customer|user|account|order|invoice|store|product|item|client)(?:id|no)$|^(?:customer|user|store|product|client|kunde|filiale|고객|매장)$`)
	timeName = regexp.MustCompile(`^(date|year|yr|fy|month|week|day|hour|quarter|rank|datum|jahr|monat|woche|tag|stunde|연도|년|월|주|일|시간|순위)$`)
)

// guessUnit goes by the column's name, by its query, and by whether its numbers are whole.
func (c *column) guessUnit() unit {
	key := c.key()
	source := c.table.source
	switch {
	case source.Calculation != "":
		return anyUnit
	case c.whole && (timeName.MatchString(key) || c.isNamedAsID()):
		return identifier
	case percentName.MatchString(key) && !c.table.byHand:
		return percentage
	case percentName.MatchString(key) || ratioName.MatchString(key):
		return anyUnit
	case c.whole && c.isMadeBy(countedAs):
		return count
	case moneyName.MatchString(key) && key != "value" && !c.table.byHand:
		return amount
	case c.whole && countName.MatchString(key):
		return count
	case c.whole && (source.Tabular || strings.HasSuffix(key, "s") && !c.table.byHand):
		return amount
	}
	return anyUnit
}

// isNamedAsID reports whether the column's name is that of IDs. In a table that a person made, "Number" or "Store" may head counts.
func (c *column) isNamedAsID() bool {
	key := c.key()
	if c.table.byHand && !c.table.source.Tabular {
		return key == "id" || strings.HasSuffix(key, "_id")
	}
	return idName.MatchString(key) || columntable.IsLabel(c.name, nil, 0)
}

var countedAs = regexp.MustCompile(`(?i)(?:select|,)\s*count\s*\([^()]*\)\s+(?:as\s+)?["\x60]?([\pL\d_]+)`)

// isMadeBy reports whether a pattern finds the column's name in its query.
func (c *column) isMadeBy(pattern *regexp.Regexp) bool {
	matches := pattern.FindAllStringSubmatch(c.table.source.Query, -1)
	return slices.ContainsFunc(matches, func(match []string) bool { return keyOf(match[1]) == c.key() })
}

// sundayFirst finds the functions of SQL that number the weekdays from 0 for Sunday.
var sundayFirst = regexp.MustCompile(`%w'|(?i:\(dow\b|'dow')`)

// asDate reads the number of a month or a weekday. number may be nil.
func (c *column) asDate(number *cell) (date, bool) {
	switch {
	case number == nil || !c.whole || number.value < 0 || number.value > 12 || len(c.stems) != 1:
	case slices.Contains([]string{"month", "monat", "월"}, c.key()) && number.value > 0:
		return date{month: int(number.value)}, true
	case slices.Contains([]string{"weekday", "dow", "wochentag", "요일"}, c.key()) && sundayFirst.MatchString(c.table.source.Query):
		return date{weekday: (int(number.value)+6)%7 + 1}, true
	}
	return date{}, false
}

// isChange reports whether the column's name says that its numbers are changes.
func (c *column) isChange() bool {
	return c.cues.has(changes|rises) || lo.Some(c.stems, stemsOf("wow mom yoy vs"))
}

// precedes reports whether a column has the earlier values of another, as previous_revenue has of revenue.
func (c *column) precedes(other *column) bool {
	if bothKnown(c.about.to.year, other.about.from.year) && c.about.to.compare(other.about.from) < 0 {
		return (c.unit == count) == (other.unit == count)
	}
	if c.when.tells(other.when) {
		return c.when.to.compare(other.when.from) < 0
	}
	if !c.cues.has(earlier|latest) || other.cues.has(earlier|latest) || c.isChange() || other.isChange() {
		return false
	}
	// A column with no name of its own, such as last_week, goes with any amount.
	sharesName := func(with *column) bool { return with != c && lo.Some(c.stems, with.stems) }
	return sharesName(other) || !slices.ContainsFunc(c.table.columns, sharesName) && (c.unit == count) == (other.unit == count)
}
