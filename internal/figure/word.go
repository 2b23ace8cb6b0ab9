package figure

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/samber/lo"
)

// word is a word of a sentence, or a whole figure.
type word struct {
	span
	// text is in lower case. stem is what is compared with the names in the evidence, and is empty for a word such as "the".
	text, stem string
	cues       cue
	isFigure   bool
	// clause is the index of its clause in the sentence.
	clause int
}

// wordsOf splits a text into words, without their cues.
func wordsOf(text string) (words []word) {
	start := -1
	for at, r := range text + " " {
		switch {
		case isWordy(r) && start < 0:
			start = at
		case !isWordy(r) && start >= 0:
			lower := strings.ToLower(text[start:at])
			words = append(words, word{span: span{start, at}, text: lower, stem: stemOf(lower)})
			start = -1
		}
	}
	return words
}

var fillers = lo.Keyify(strings.Fields("the of and in to for a an was is on by at from s der die das den dem und im von"))

// stemOf shortens a word, so that "Regionen" finds "region" and "서울은" finds "서울".
func stemOf(lower string) string {
	first, _ := utf8.DecodeRuneInString(lower)
	switch {
	case lo.HasKey(fillers, lower):
		return ""
	case unicode.IsDigit(first):
		return strings.TrimLeft(strings.TrimRightFunc(lower, unicode.IsLetter), "0")
	case isHangul(first):
		return firstLetters(lower, 2)
	}
	// A Korean particle is joined to a foreign name too.
	lower = strings.TrimRightFunc(lower, isHangul)
	if strings.ContainsAny(lower, "0123456789") {
		return lower
	}
	return firstLetters(strings.TrimSuffix(lower, "s"), 6)
}

func isHangul(r rune) bool { return r > unicode.MaxLatin1 && unicode.Is(unicode.Hangul, r) }

func firstLetters(text string, count int) string {
	for at := range text {
		if count == 0 {
			return text[:at]
		}
		count--
	}
	return text
}

// stemsOf lists the stems of a text's words.
func stemsOf(text string) []string {
	return lo.FilterMap(wordsOf(text), func(w word, _ int) (string, bool) { return w.stem, w.stem != "" })
}

// cue is what a word tells of the figures near it. One word may tell several things.
type cue uint32

const (
	// rises and falls are changes over time. exceeds and trails compare any two things, and changes says no direction.
	rises cue = 1 << iota
	falls
	exceeds
	trails
	changes
	sums
	averages
	divides
	highest
	lowest
	// best is an end of a ranking, but it may be either.
	best
	// narrows limits a rank to something that cannot be checked, as "second" and "since" do.
	narrows
	// versus comes before what something is compared with, and versusAfter follows it, as in Korean.
	versus
	versusAfter
	// excludes comes before what a figure leaves out.
	excludes
	// earlier is the time before the one in question. latest may be that one or another, as "last week" may.
	earlier
	latest
	week
	month
	year
	report
	approximate
	// bounds comes before a bound that says nothing of a value, and passes before one that a value is said to pass.
	bounds
	passes
	denies
	advises
	goal
	// joins begins a clause about something else, and adds one that goes on about the same.
	joins
	adds
	// locates comes before the date or the name that a figure belongs to.
	locates

	direction = rises | falls | exceeds | trails
	rank      = highest | lowest | best
	operation = direction | changes | sums | averages | divides
)

// vocabulary has the words of each cue in English, German and Korean. A * stands for any letters.
var vocabulary = map[cue]string{
	rises: "rose rise rises risen rising up grew grow grows grown growing growth increas* gain* climb* jump* surge* soar* rebound* added uplift doubled tripled " +
		"stieg* steig* gestiegen anstieg* wuchs* wachs* gewachsen zuwachs* zunahme zugelegt zuleg* kletter* sprang sprung erhöh* gewann* plus *증가* *상승* 늘* 올라* 올랐* 오른 *성장* *급증* *확대* 뛰*",
	falls: "fell fall falls fallen falling down drop* decreas* declin* dip dipped slip* shrank shrunk slid plung* slump* tumbl* eased lost shed halved " +
		"sank* sink* gesunken fiel* gefallen *rückgang* zurück zurückgegangen abnahme einbruch eingebrochen schrumpf* verringer* verlor* minus *감소* *하락* 줄* 떨어* 내려* 내렸* *급감* *축소* 빠졌*",
	exceeds:  "more higher above ahead larger greater mehr höher* größer* über 많* 높* 크* 큰 컸* 웃* *상회*",
	trails:   "less fewer lower below behind short smaller weniger niedriger* geringer* kleiner* hinter unter 적은 적습* 적었* 적어* 적다 낮* 작은 작았* 작지* 작습* 밑* *하회*",
	changes:  "chang* differ* diff delta gap move* variance *änder* unterschied* differenz* abstand *차이* *증감* *변화* *변동* *격차*",
	sums:     "total* sum sums together altogether combined overall all aggregate *gesamt* zusammen summe* alle* 합* 총* 전체* 모두",
	averages: "averag* avg mean *schnitt* mittel* *평균*",
	divides: "share* ratio proportion* percent* per rate margin times account* constitut* represent* averag* avg " +
		"*anteil* *quote verhältnis* *fach* *schnitt* pro je *비중* *비율* *차지* 배* *당 *평균* *률* *율*",
	highest:     "highest high highs peak* max maximum record largest biggest strongest busiest leader spitzenreiter* 1위* 선두* *stärkste* *höchst* maxim* größte* rekord* *최고* *최대* *최다*",
	lowest:      "lowest low lows min minimum smallest weakest quietest fewest schlusslicht* 꼴찌* 최하위* *schwächste* wenigste* *niedrigst* *tiefst* geringste* kleinste* *최저* *최소*",
	best:        "best worst top beste besten bester bestes schlechteste* 가장 상위",
	narrows:     "second third fourth fifth next since among one outside other after excluding near nearly almost not so previous below behind export* foreign overseas abroad international ausland* auslands* 해외 zweit* dritt* nächst* seit nach außer* eine* nicht bisher* 두 세 번째* 다음* 이후* 이래* *제외*",
	versus:      "than vs versus against compared from since after before until behind ahead outside excluding except without besides unlike non ex als gegenüber verglichen vergleich seit nach vor hinter außer* ohne statt neben bis ab",
	excludes:    "outside excluding except without besides aside apart abgesehen non ex außer* ohne",
	versusAfter: "*대비* *보다* 비해* 비교* *제외* 이어 이후* 외* *에서 *부터",
	earlier: "previous* prev prior preceding earlier before ago zuvor davor vor vorher* vorig* vortag* vorwoche* vormonat* vorjahr* früher* " +
		"전일* 전날* 전주* 전월* 전년* 이전* 직전* 전 앞선",
	latest:      "last same then later afterwards danach später letzte* selben gleichen 지난* 같은",
	week:        "week* wow *woche* *wöchent* 전주* 지난주* 주간* 일주일* 주 주의 *요일*",
	month:       "month* mom *monat* 전월* 지난달* 월간* 달",
	year:        "year yearly annual* yoy *jahr *jahres* 전년* 작년*",
	report:      "report* briefing* summary *bericht* gemeldet* *보고* 브리핑*",
	approximate: "about around roughly approx* nearly almost some circa ca etwa rund ungefähr knapp gut fast 약 대략 가량* 정도*",
	bounds:      "above below under least most less fewer within threshold ab unter unterhalb oberhalb mindestens höchstens weniger 이상* 이하* 미만*",
	passes:      "over more exceed* surpass* past topped topping beat cleared crossed überschr* überst* knackte* *돌파* über mehr *초과* 넘*",
	denies:      "no none not never nothing if when any kein* nicht nie wenn falls 없* 않* 경우*",
	advises: "should consider* recommend* suggest* try trial testen offer could would might let discount advice action* sollte* könnte* würde* rabatt* maßnahme* empfehl* erwäg* vorschlag* " +
		"*권장* *제안* *권합* *하세요* *고려* *검토* *추천* 할인* 방안* 조언* 좋습니다 만합니다",
	goal:    "target* goal* aim aiming budget* quota ziel* *ziel 목표*",
	joins:   "and while whilst but whereas although though because then followed which obwohl weil und während aber sowie gefolgt 그리고 반면* 하지만 및",
	adds:    "with mit",
	locates: "in on for at by of early mid late am im für bei vom anfang mitte ende",
}

// pattern is an entry of the vocabulary that has a *.
type pattern struct {
	letters            string
	openStart, openEnd bool
	cue                cue
}

var wholeWords, patterns = indexVocabulary()

func indexVocabulary() (whole map[string]cue, open []pattern) {
	whole = map[string]cue{}
	for c, entries := range vocabulary {
		for entry := range strings.FieldsSeq(entries) {
			if letters := strings.Trim(entry, "*"); letters == entry {
				whole[entry] |= c
			} else {
				open = append(open, pattern{letters, entry[0] == '*', entry[len(entry)-1] == '*', c})
			}
		}
	}
	return whole, open
}

func (p pattern) matches(lower string) bool {
	switch {
	case !p.openStart:
		return strings.HasPrefix(lower, p.letters)
	case !p.openEnd:
		return strings.HasSuffix(lower, p.letters)
	}
	return strings.Contains(lower, p.letters)
}

// cuesOf looks a word in lower case up.
func cuesOf(lower string) cue {
	cues := wholeWords[lower]
	for _, p := range patterns {
		if p.matches(lower) {
			cues |= p.cue
		}
	}
	return cues
}

// cuesIn gathers the cues of a text's words.
func cuesIn(text string) (cues cue) {
	for _, w := range wordsOf(text) {
		cues |= cuesOf(w.text)
	}
	return cues
}

// has reports whether there is any of some cues.
func (c cue) has(some cue) bool { return c&some != 0 }

// sense is 1 for a rise, -1 for a fall, and 0 for neither or both.
func (c cue) sense() int {
	return lo.Ternary(c.has(rises|exceeds), 1, 0) - lo.Ternary(c.has(falls|trails), 1, 0)
}

func (w word) is(texts ...string) bool { return slices.Contains(texts, w.text) }

func isKorean(w word) bool { return strings.ContainsFunc(w.text, isHangul) }

func hasSuffix(text string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(text, suffix) })
}
