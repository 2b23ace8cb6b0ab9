package tabular

import (
	"regexp"
	"strings"

	"github.com/samber/lo"
	iso4217 "golang.org/x/text/currency"

	"belfry/internal/i18n"
)

var (
	// sideWord says whether money came or went.
	sideWord = regexp.MustCompile(`(?i)^([sh]|soll|haben|[dc]r?|debits?|credits?|in|out|income|expenses?|deposit|withdrawal|einnahmen?|ausgaben?|eingang|ausgang|` +
		`gutschrift|belastung|lastschrift|수입|지출|입금|출금|차변|대변)$`)
	currencyAlone = regexp.MustCompile(`^(` + currencySign + `|원|Euro)$`)
)

// bearingOnSums points out a column of text without which the amounts beside it must not be added up.
func (c *column) bearingOnSums() []i18n.Text {
	words := c.signs.words
	if len(words) < 2 || c.signs.numeric > 0 {
		return nil
	}
	list := strings.Join(words, ", ")
	switch {
	case lo.EveryBy(words, isCurrencyName):
		return []i18n.Text{i18n.Say("Column %s names several currencies (%s). Add amounts up only within each of them.", c.Name, list)}
	case lo.EveryBy(words, sideWord.MatchString):
		return []i18n.Text{i18n.Say("Column %s tells money in from money out (%s). If the amounts have no sign, their plain sum is not the balance.", c.Name, list)}
	}
	return nil
}

func isCurrencyName(word string) bool {
	_, err := iso4217.ParseISO(word)
	return err == nil || currencyAlone.MatchString(word)
}
