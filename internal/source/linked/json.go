package linked

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"
	"github.com/tidwall/gjson"

	"belfry/internal/apperr"
	"belfry/internal/source/tabular"
	"belfry/internal/source/upload"
)

const (
	// maxDepth is how far lists are looked for, and how far objects within a row become columns.
	maxDepth = 3
	// maxKeys is the importer's limit of columns.
	maxKeys = 500
	// maxCSV bounds what rows with few keys grow into, since each gets a cell for every column.
	maxCSV = 2 * upload.MaxSize
)

// jsonAsCSV writes a list of objects as a file for the importer, which then reads dates and amounts as in any other.
func (f *File) jsonAsCSV(document []byte, path string, mark tabular.DecimalMark) ([]byte, error) {
	if !json.Valid(document) {
		return nil, apperr.Invalid(f.field, "the source is not valid JSON, and may be cut short")
	}
	parsed := gjson.ParseBytes(document)
	if saysThereIsMore(parsed) {
		return nil, errPaged(f.field)
	}
	list, err := listAt(parsed, path)
	if err != nil {
		return nil, err
	}
	names, err := f.columnsOf(list)
	if err != nil {
		return nil, err
	}
	names, places := joinSpellings(list, names)
	isInDoubt, hasWords := surveyTexts(list)
	var out bytes.Buffer
	writeRow(&out, names)
	for _, item := range list.ForEach {
		cells := make([]string, len(names))
		eachCell(item, "", 1, func(name string, value gjson.Result) {
			if place, known := places[name]; known {
				cells[place] = cellOf(value, mark)
				if isInDoubt && mark == "" && !hasWords[name] && value.Type == gjson.Number {
					cells[place] = withoutMark(cells[place])
				}
			}
		})
		writeRow(&out, cells)
		if out.Len() > maxCSV {
			return nil, apperr.Limit(f.field, "the answer is over the limit of %d bytes", maxCSV)
		}
	}
	return out.Bytes(), nil
}

// The places where APIs commonly say that they have a further page, and where they give its address.
var (
	morePaths = []string{"has_more", "hasMore", "meta.has_more", "pagination.has_more", "pageInfo.hasNextPage"}
	nextPaths = []string{"next", "next_page", "nextPageToken", "next_cursor", `\@odata\.nextLink`, "links.next", "paging.next", "pagination.next"}
)

func saysThereIsMore(document gjson.Result) bool {
	if !document.IsObject() {
		return false
	}
	isTrue := func(path string) bool { return document.Get(path).Type == gjson.True }
	isGiven := func(path string) bool { return document.Get(path).Str != "" }
	return slices.ContainsFunc(morePaths, isTrue) || slices.ContainsFunc(nextPaths, isGiven)
}

// joinSpellings gives keys that differ only in letter case or blanks one column, unless a row has several of them.
// It returns the columns' names, and the column of each key.
func joinSpellings(list gjson.Result, keys []string) (names []string, places map[string]int) {
	fold := func(key string) string { return strings.ToLower(strings.TrimSpace(key)) }
	distinct := map[string]bool{}
	if len(lo.UniqBy(keys, fold)) < len(keys) {
		for _, item := range list.ForEach {
			inRow := map[string]bool{}
			eachCell(item, "", 1, func(key string, _ gjson.Result) {
				distinct[fold(key)] = distinct[fold(key)] || inRow[fold(key)]
				inRow[fold(key)] = true
			})
		}
	}
	places = map[string]int{}
	for _, key := range keys {
		place := slices.IndexFunc(names, func(name string) bool { return fold(name) == fold(key) })
		if place < 0 || distinct[fold(key)] {
			place = len(names)
			names = append(names, key)
		}
		places[key] = place
	}
	return names, places
}

// listAt returns the list at a path, or with no path the only list that the document has.
func listAt(document gjson.Result, path string) (gjson.Result, error) {
	if path != "" {
		for key := range strings.SplitSeq(path, ".") {
			document = document.Get(gjson.Escape(key))
		}
		if !document.IsArray() {
			return document, apperr.Invalid("options.path", "the JSON has no list at %s", path)
		}
		return document, nil
	}
	lists := listsIn(document, 0)
	if len(lists) != 1 {
		return document, apperr.Invalid("options.path", "the JSON does not have exactly one list; say where its rows are")
	}
	return lists[0], nil
}

func listsIn(value gjson.Result, depth int) (lists []gjson.Result) {
	if value.IsArray() {
		return []gjson.Result{value}
	}
	if !value.IsObject() || depth == maxDepth {
		return nil
	}
	for _, member := range value.ForEach {
		lists = append(lists, listsIn(member, depth+1)...)
		if len(lists) > 1 {
			break
		}
	}
	return lists
}

// columnsOf lists the keys of all rows, in the order in which they first come.
func (f *File) columnsOf(list gjson.Result) (names []string, err error) {
	hasValue := map[string]bool{}
	for _, item := range list.ForEach {
		if !item.IsObject() {
			return nil, apperr.Invalid(f.field, "each row of the JSON must be an object")
		}
		eachCell(item, "", 1, func(name string, value gjson.Result) {
			if len(names) > maxKeys {
				return
			}
			if !lo.HasKey(hasValue, name) {
				names = append(names, name)
			}
			hasValue[name] = hasValue[name] || value.Type != gjson.Null
		})
		if len(names) > maxKeys {
			return nil, apperr.Limit(f.field, "the rows have over %d different keys", maxKeys)
		}
	}
	if len(names) == 0 {
		return nil, apperr.Invalid(f.field, "the source is empty")
	}
	// A null in the place of an object only leaves that object's columns empty. As a column of its own it would come and go.
	return lo.Filter(names, func(name string, _ int) bool {
		return hasValue[name] || !slices.ContainsFunc(names, func(other string) bool { return strings.HasPrefix(other, name+".") })
	}), nil
}

// eachCell visits the values of a row. Those of an object within it are named like customer.name.
func eachCell(object gjson.Result, prefix string, depth int, visit func(name string, value gjson.Result)) {
	for key, value := range object.ForEach {
		if value.IsObject() && depth < maxDepth {
			eachCell(value, prefix+key.Str+".", depth+1, visit)
		} else {
			visit(prefix+key.Str, value)
		}
	}
}

// likeThousands is a fraction that the importer could take for a whole number, beside texts with a decimal comma.
var likeThousands = regexp.MustCompile(`^-?[1-9]\d{0,2}\.\d{3}$`)

// cellOf keeps a number's digits as they are written, but spells out an exponent, and leaves no doubt about its decimal mark.
// That is the one which the source's texts have.
func cellOf(value gjson.Result, mark tabular.DecimalMark) string {
	if value.Type != gjson.Number {
		return value.String()
	}
	digits := value.Raw
	if strings.ContainsAny(digits, "eE") && !math.IsInf(value.Num, 0) {
		digits = strconv.FormatFloat(value.Num, 'f', -1, 64)
	}
	if likeThousands.MatchString(digits) {
		digits += "0"
	}
	if mark == tabular.Comma {
		return strings.Replace(digits, ".", ",", 1)
	}
	return digits
}

var (
	// amountText is a text such as "950 €", and doubtfulText one such as "1.200 €", whose point may be a thousands mark.
	amountText   = regexp.MustCompile(`^\D{0,5}\d[\d.,]*\D{0,5}$`)
	doubtfulText = regexp.MustCompile(`^\D{0,5}[1-9]\d{0,2}\.\d{3}\D{0,5}$`)
)

// surveyTexts reports whether some text is in doubt, and which keys have texts that are no amounts.
func surveyTexts(list gjson.Result) (isInDoubt bool, hasWords map[string]bool) {
	hasWords = map[string]bool{}
	for _, item := range list.ForEach {
		eachCell(item, "", 1, func(key string, value gjson.Result) {
			if value.Str != "" {
				isInDoubt = isInDoubt || doubtfulText.MatchString(value.Str)
				hasWords[key] = hasWords[key] || !amountText.MatchString(value.Str)
			}
		})
	}
	return isInDoubt, hasWords
}

// withoutMark writes 12.5 as 125e-1. A JSON number always has a point, so the importer must learn nothing from it about the texts.
func withoutMark(number string) string {
	whole, fraction, hasFraction := strings.Cut(number, ".")
	if !hasFraction {
		return number
	}
	digits, _ := new(big.Int).SetString(whole+fraction, 10)
	return fmt.Sprintf("%ve-%d", digits, len(fraction))
}

// writeRow quotes every value, so that none of its characters can be taken for the separator.
func writeRow(out *bytes.Buffer, cells []string) {
	for i, cell := range cells {
		if i > 0 {
			out.WriteByte(',')
		}
		if cell != "" {
			out.WriteString(`"` + strings.ReplaceAll(cell, `"`, `""`) + `"`)
		}
	}
	out.WriteByte('\n')
}
