package tabular

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// balanceName says how sure it is, from its name alone, that a row holds a balance. A higher value is surer.
type balanceName int

const (
	noBalance balanceName = iota
	// vagueBalance has a word for a balance, as Saldo Vormonat does. So does the kind of payment that is called Remaining balance.
	vagueBalance
	// runningSum names a sum so far. It may be a value too, as 월계 is a part of Seoul.
	runningSum
	// statementLine opens or closes a statement, as Opening balance does.
	statementLine
)

// maxName is the length of the longest cell that is read as a row's name.
const maxName = 60

// These are written as names are compared: in lower case, and with nothing but letters and slashes.
var (
	// balanceWords are parts of the names of balances. A word too many here costs only a question.
	balanceWords = []string{
		"balance", "ingbal", "previousbal", "ingcash", "previouscash", "cashonhand", "cashinhand", "ingfloat", "forward", "fwd", "carriedover", "carryover",
		"b/f", "c/f", "b/d", "c/d", "saldo", "bestand", "kontostand", "kassenstand", "anfangs", "endstand", "schlussstand", "endkapital", "startkapital",
		"guthaben", "vortrag", "übertrag", "ebwert", "잔액", "잔고", "이월", "시재",
	}
	// shortBalances are balances only as a whole name.
	shortBalances = []string{"opening", "closing", "bal", "stand", "standam", "standper", "alterstand", "neuerstand"}
	runningSums   = []string{"월계", "누계", "yeartodate", "monthtotal", "summekumuliert"}

	// bookingWord marks an account, a booking or a means of payment that only sounds like a balance.
	bookingWord = regexp.MustCompile(`equity|eigenkapital|sachkonten|잉여금|balance(paid|payment|transfer|fee)|^(payment|interest)on|paypalbalance|zins|gebühr|auflad|übertragung|수수료|이자`)
	// statementName is the start of a name that can only open or close a statement.
	statementName = regexp.MustCompile(`^((opening|closing|beginning|ending|starting|previous)(bal$|balance|cash$)|(balance)?(brought|carried)forward|` +
		`(kassen)?(anfangs|eröffnungs|end|schluss|alter|neuer)(saldo|kontostand|bestand|kapital)|saldovortrag|tagessaldo|(daily|endofday)balance|` +
		`(bal(ance)?)?[bc]/?f(wd)?$|balance[bc]/?d$|(전|차)[월기년]이월|기[초말](잔액|시재)|ebwert$)`)
)

// balanceNameOf is the surest of the names in a row's cells.
func balanceNameOf(r row) balanceName {
	surest := noBalance
	for _, cell := range r.cells {
		surest = max(surest, readBalanceName(cell))
	}
	return surest
}

func readBalanceName(cell string) balanceName {
	if len(cell) > maxName || !strings.ContainsFunc(cell, unicode.IsLetter) {
		return noBalance
	}
	name := strings.Trim(strings.Map(lowerLetterOrSlash, cell), "/")
	if slices.Contains(runningSums, name) {
		return runningSum
	}
	hasWord := slices.ContainsFunc(balanceWords, func(word string) bool { return strings.Contains(name, word) })
	switch {
	case !hasWord && !slices.Contains(shortBalances, name), bookingWord.MatchString(name):
		return noBalance
	case statementName.MatchString(name):
		return statementLine
	}
	return vagueBalance
}

// lowerLetterOrSlash is for strings.Map, and drops every other character.
func lowerLetterOrSlash(r rune) rune {
	if r != '/' && !unicode.IsLetter(r) {
		return -1
	}
	return unicode.ToLower(r)
}

func isNamedBalance(r row) bool {
	name := balanceNameOf(r)
	return name == vagueBalance || name == statementLine
}
