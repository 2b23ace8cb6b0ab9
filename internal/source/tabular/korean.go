package tabular

import (
	"math"
	"regexp"
	"strconv"
	"strings"
)

var (
	// koreanAmount is a sign, numbers that each have a word for their size, a rest, and the currency: 1억 2천만 500원.
	koreanAmount = regexp.MustCompile(`^(-?)(₩?) ?((?:\d[\d.,]* ?[조억만천백십]+ ?)+(?:\d[\d.,]*)?) ?(원?)$`)
	koreanTerm   = regexp.MustCompile(`\d[\d.,]*|[조억만천백십]`)
	koreanSizes  = map[string]float64{"십": 10, "백": 100, "천": 1000, "만": myriad, "억": 1e8, "조": 1e12}
)

// myriad is the smallest size that multiplies a whole group, as 만 does in 2천5백만.
const myriad = 1e4

func isKoreanAmount(cell string) bool {
	return strings.ContainsAny(cell, "조억만천백십") && koreanAmount.MatchString(cell)
}

// parseKorean adds up the parts of an amount such as 1억 2천만원.
func parseKorean(cell string) number {
	m := koreanAmount.FindStringSubmatch(cell)
	if m == nil {
		return number{}
	}
	var total, group, digits float64
	// Sizes must fall, both from group to group and within one.
	groupSize := math.Inf(1)
	partSize := math.Inf(1)
	for _, term := range koreanTerm.FindAllString(m[3], -1) {
		size, isSize := koreanSizes[term]
		switch {
		case !isSize:
			n := parseNumber(term, Point)
			if !n.ok {
				return number{}
			}
			digits = n.value
		case size < myriad && size < partSize && digits > 0:
			group += digits * size
			digits, partSize = 0, size
		case size >= myriad && size < groupSize && group+digits > 0:
			total += (group + digits) * size
			group, digits = 0, 0
			groupSize = size
			partSize = math.Inf(1)
		default:
			return number{}
		}
	}
	rest := group + digits
	if rest > 0 && total > 0 && groupSize > myriad && (m[4] == "" || digits == 0) {
		// People write 3억 5,000 and 3억 5천 for 3억 5,000만, so the rest has two readings.
		return number{}
	}
	unit := ""
	if m[2]+m[4] != "" {
		unit = "₩"
	}
	// Fixed decimals drop the error of multiplying a fraction, as in 1.1억.
	return newNumber(strconv.FormatFloat(total+rest, 'f', 3, 64), m[1] == "-", unit)
}
