package i18n

import "golang.org/x/text/language"

var spoken = language.NewMatcher([]language.Tag{language.English, language.German, language.Korean})

// Preferred is the one of Belfry's languages that best fits a browser's Accept-Language header.
func Preferred(header string) string {
	tag, _ := language.MatchStrings(spoken, header)
	base, _ := tag.Base()
	return base.String()
}
