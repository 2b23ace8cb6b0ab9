package figure

import (
	"strings"
	"sync"

	"golang.org/x/text/language"
	"golang.org/x/text/language/display"
)

// otherCountryNames are those that people use beside the official ones, by the country's code.
var otherCountryNames = map[string][]string{
	"GB": {"uk", "britain", "great britain", "großbritannien", "vereinigte königreich", "vereinigten königreich"},
	"US": {"usa", "vereinigten staaten"}, "IE": {"eire"}, "ZA": {"rsa"}, "NL": {"holland", "niederlanden"},
	"KR": {"korea", "한국"}, "AU": {"호주"}, "CZ": {"czech republic"}, "TR": {"turkey", "türkiye", "튀르키예"}, "AE": {"uae"},
}

// countries has the code of each country by its names in lower case. Data has them in one language, and a report may be in another.
var countries = sync.OnceValue(func() map[string]string {
	codes := map[string]string{}
	for _, region := range language.Supported.Regions() {
		for _, names := range []*display.Dictionary{display.English, display.German, display.Korean} {
			if name := names.Regions().Name(region); name != "" && region.IsCountry() && region == region.Canonicalize() {
				codes[strings.ToLower(name)] = region.String()
			}
		}
	}
	for code, names := range otherCountryNames {
		for _, name := range names {
			codes[name] = code
		}
	}
	return codes
})

// countryOf is the code of the country that a label names, or empty.
func countryOf(text string, c *column) string {
	if c != nil && len(text) == 2 && strings.Contains(strings.ToLower(c.name), "country") {
		if region, err := language.ParseRegion(text); err == nil {
			return region.Canonicalize().String()
		}
	}
	return countries()[strings.ToLower(text)]
}

// endings may follow a name, as a German genitive or a Korean particle does.
var endings = strings.Fields("s 은 는 이 가 의 을 를 과 와 도 로 으로 에 에서 에서는 보다 이고 이며")

// countriesIn finds the countries that a sentence names. Their labels have only the code.
func (s *sentence) countriesIn() (found []mention) {
	for i := 0; i < len(s.words); i++ {
		for last := min(i+2, len(s.words)-1); last >= i; last-- {
			at := span{s.words[i].start, s.words[last].end}
			name := strings.ToLower(s.text[at.start:at.end])
			code := countries()[name]
			for _, ending := range endings {
				if stem, ends := strings.CutSuffix(name, ending); ends && code == "" {
					code = countries()[stem]
				}
			}
			if code != "" {
				found = append(found, mention{span: at, label: &label{country: code}})
				i = last
				break
			}
		}
	}
	return found
}
