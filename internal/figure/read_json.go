package figure

import (
	"slices"
	"strings"

	"github.com/samber/lo"
	"github.com/tidwall/gjson"
)

// A JSON document becomes a table for each list in it. An object within a record adds columns, such as wind_speed.
// The records of a list within a record all go into one table, with the names of the record that they belong to.

// sheet gathers the rows that stand at one path of a document.
type sheet struct {
	header []string
	places map[string]int
	rows   [][]string
}

// field is a value with its name.
type field struct {
	name  string
	value gjson.Result
}

// maxInherited is how many names a nested record takes from those around it.
const maxInherited = 4

// document reads one JSON value, or one on each line. Of one that is not whole, it leaves out each list's last row.
func (r *reader) document(text string, isWhole bool, depth int) {
	before := len(r.sheets)
	gjson.ForEachLine(text, func(value gjson.Result) bool {
		if value.Type == gjson.JSON {
			r.json(field{"", value}, nil, depth)
		}
		return value.Type == gjson.JSON
	})
	for _, s := range lo.Ternary(isWhole, nil, r.sheets[before:]) {
		s.rows = lo.DropRight(s.rows, 1)
	}
}

func (r *reader) json(f field, inherited []field, depth int) {
	switch {
	case depth > maxDepth:
	case f.value.IsArray():
		r.list(f, inherited, depth)
	case f.value.Get("columns").IsArray() && f.value.Get("rows.0").IsArray():
		s := r.newSheet()
		s.header = r.texts(f.value.Get("columns"))
		for _, list := range f.value.Get("rows").ForEach {
			s.rows = append(s.rows, r.texts(list))
		}
	case f.value.Get("columns").IsArray() && f.value.Get("rows").IsArray():
		r.list(field{f.name, f.value.Get("rows")}, inherited, depth)
	case isKeyed(f.value):
		for key, record := range f.value.ForEach {
			r.record(field{f.name, record}, append(slices.Clip(inherited), field{"name", key}), depth)
		}
	default:
		r.record(f, inherited, depth)
	}
}

// isKeyed reports whether an object is a list in all but form: its members are objects with the same names.
func isKeyed(object gjson.Result) bool {
	members, names := 0, ""
	for _, member := range object.ForEach {
		if !member.IsObject() || members > 0 && member.Get("@keys").Raw != names {
			return false
		}
		names = member.Get("@keys").Raw
		members++
		if members == 3 {
			break
		}
	}
	return members > 1
}

func (r *reader) list(f field, inherited []field, depth int) {
	var grid *sheet
	for _, member := range f.value.ForEach {
		switch {
		case r.exhausted():
			return
		case member.IsObject():
			r.record(field{f.name + "[]", member}, inherited, depth)
		case member.IsArray():
			if grid == nil {
				grid = r.newSheet()
			}
			grid.rows = append(grid.rows, r.texts(member))
		default:
			r.addRow(f.name+"[]", append(slices.Clip(inherited), field{lastName(f.name), member}), depth)
		}
	}
}

func lastName(path string) string {
	return lo.CoalesceOrEmpty(path[strings.LastIndexByte(path, '/')+1:], "value")
}

// record adds an object as a row, and reads on in its lists.
func (r *reader) record(f field, inherited []field, depth int) {
	plain, nested := r.flatten("", f.value, depth)
	r.addRow(f.name, slices.Concat(inherited, plain), depth)
	if strings.HasSuffix(f.name, "[]") || len(inherited) > 0 {
		names := lo.Filter(plain, func(f field, _ int) bool { return f.value.Type == gjson.String && len(f.value.Str) <= maxLabel })
		inherited = lo.Slice(slices.Concat(inherited, names), 0, maxInherited)
	}
	series, others := lo.FilterReject(nested, func(f field, _ int) bool {
		return f.value.IsArray() && f.value.Get("1").Exists() && f.value.Get("0").Type != gjson.JSON
	})
	// Lists of plain values that have the same length are the columns of one table.
	for _, columns := range lo.PartitionBy(series, func(f field) int64 { return f.value.Get("#").Int() }) {
		r.zip(f.name+"/"+columns[0].name, columns, inherited, depth)
	}
	for _, other := range others {
		r.json(field{f.name + "/" + other.name, other.value}, inherited, depth+1)
	}
}

func (r *reader) flatten(prefix string, object gjson.Result, depth int) (plain, nested []field) {
	for key, value := range object.ForEach {
		f := field{prefix + firstLetters(key.Str, maxLabel), value}
		switch {
		case depth > maxDepth || !r.spend(0) || len(plain)+len(nested) > r.left:
			return plain, nested
		case value.Type != gjson.JSON:
			plain = append(plain, f)
		case value.IsArray() || isKeyed(value) || value.Get("columns").IsArray():
			nested = append(nested, f)
		default:
			innerPlain, innerNested := r.flatten(f.name+"_", value, depth+1)
			plain, nested = append(plain, innerPlain...), append(nested, innerNested...)
		}
	}
	return plain, nested
}

func (r *reader) zip(path string, columns, inherited []field, depth int) {
	length := int(columns[0].value.Get("#").Int())
	if !r.spend(length * len(columns)) {
		return
	}
	values := lo.Map(columns, func(f field, _ int) []gjson.Result { return f.value.Array() })
	for i := range length {
		row := lo.Map(columns, func(f field, column int) field { return field{f.name, values[column][i]} })
		r.addRow(path, slices.Concat(inherited, row), depth)
	}
}

func (r *reader) newSheet() *sheet {
	r.spend(piecesOfTable)
	r.sheets = append(r.sheets, &sheet{places: map[string]int{}})
	return r.sheets[len(r.sheets)-1]
}

// addRow adds a row to the sheet at a path. A long text is read on its own, since it may be prose, CSV or JSON.
func (r *reader) addRow(path string, fields []field, depth int) {
	if len(fields) == 0 {
		return
	}
	if r.byPath[path] == nil {
		r.byPath[path] = r.newSheet()
	}
	s := r.byPath[path]
	var texts []string
	for _, f := range fields {
		at, known := s.places[f.name]
		if len(f.value.Str) > maxLabel || strings.Contains(f.value.Str, "\n") || !known && len(s.header) == maxColumns {
			r.text(textOf(f.value), depth+1)
			continue
		}
		if !known {
			at = len(s.header)
			s.places[f.name] = at
			s.header = append(s.header, f.name)
		}
		texts = append(texts, make([]string, max(0, at+1-len(texts)))...)
		texts[at] = textOf(f.value)
	}
	if r.spend(1+len(texts)/slotsInPiece) && texts != nil {
		s.rows = append(s.rows, texts)
	}
}

// texts leaves it to grid to spend on its texts, and only makes sure that grid could.
func (r *reader) texts(list gjson.Result) (texts []string) {
	for _, member := range list.ForEach {
		if len(texts) > r.left {
			r.spend(len(texts))
			return nil
		}
		texts = append(texts, textOf(member))
	}
	r.spend(1 + len(texts)/slotsInPiece)
	return texts
}

func textOf(value gjson.Result) string {
	if value.Type == gjson.Number {
		return value.Raw
	}
	return value.String()
}
