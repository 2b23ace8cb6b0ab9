package tabular

import (
	"archive/zip"
	"bufio"
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"io"
	"io/fs"
	"path"
	"regexp"
	"strings"

	"github.com/xuri/excelize/v2"

	"belfry/internal/i18n"
)

// sheetPart is what the library's row reader does not tell of a sheet. Its other calls would hold the whole sheet in memory.
type sheetPart struct {
	// merges are the cells that reach down over others, by their line.
	merges map[int][]merge
	// uncalculated counts the formulas with no stored value.
	uncalculated      int
	firstUncalculated string
	emptyStyle        bool
	hiddenLines       []int
	// hiddenColumns are letters, or ranges of them.
	hiddenColumns []string
	// formats are the workbook's, by style, and stored is by column.
	formats []numberFormat
	stored  []storedNumbers
	// column is the cell that the scan is in, from 1.
	column int
	// line is the row that the scan is in.
	line int
}

type merge struct {
	column, lastLine int
	text             string
}

func (p sheetPart) notes() (notes []i18n.Text) {
	if len(p.merges) > 0 {
		notes = append(notes, i18n.Say("A label in cells that are merged downwards was repeated in each row; an amount was kept in the first."))
	}
	if p.uncalculated > 0 {
		notes = append(notes, i18n.Say("Formulas with no stored value are empty: %d, the first in %s. Open the file in a spreadsheet program and save it.",
			p.uncalculated, p.firstUncalculated))
	}
	if len(p.hiddenColumns) > 0 {
		notes = append(notes, i18n.Say("Hidden columns were imported: %s.", strings.Join(p.hiddenColumns, ", ")))
	}
	return notes
}

// scanSheets reads each sheet's XML once, by title.
func scanSheets(file string, book *excelize.File, formats []numberFormat) (map[string]sheetPart, error) {
	archive, err := zip.OpenReader(file)
	if err != nil {
		return nil, err
	}
	defer func() { _ = archive.Close() }()
	var links struct {
		Relationship []struct {
			ID     string `xml:"Id,attr"`
			Target string `xml:",attr"`
		}
	}
	if source, err := fs.ReadFile(archive, "xl/_rels/workbook.xml.rels"); err != nil || xml.Unmarshal(source, &links) != nil {
		return nil, i18n.Errorf("its list of sheets cannot be read")
	}
	parts := map[string]sheetPart{}
	for _, s := range book.WorkBook.Sheets.Sheet {
		for _, link := range links.Relationship {
			if link.ID != s.ID {
				continue
			}
			name := path.Join("xl", strings.TrimPrefix(link.Target, "/xl/"))
			parts[s.Name], err = scanSheet(archive, name, formats)
			if err != nil {
				return nil, err
			}
			// The library takes an empty style for a broken number.
			if parts[s.Name].emptyStyle {
				source, err := fs.ReadFile(archive, name)
				if err != nil {
					return nil, err
				}
				book.Pkg.Store(name, bytes.ReplaceAll(source, emptyStyle, nil))
			}
		}
	}
	return parts, nil
}

var (
	emptyStyle  = []byte(` s=""`)
	cellName    = regexp.MustCompile(`[A-Z]+\d+`)
	mergedArea  = regexp.MustCompile(`\sref="(\w+):(\w+)"`)
	rowNumber   = regexp.MustCompile(`\sr="(\d+)"`)
	firstColumn = regexp.MustCompile(`\smin="(\d+)"`)
	lastColumn  = regexp.MustCompile(`\smax="(\d+)"`)
)

// scanSheet goes from tag to tag, which is many times quicker than an XML decoder.
func scanSheet(archive fs.FS, name string, formats []numberFormat) (part sheetPart, err error) {
	part.formats = formats
	source, err := archive.Open(name)
	if err != nil {
		return part, err
	}
	defer func() { _ = source.Close() }()
	var cell []byte
	awaitsValue := false
	for tags := bufio.NewReaderSize(source, 64<<10); ; {
		tag, err := tags.ReadSlice('<')
		if errors.Is(err, io.EOF) {
			return part, nil
		} else if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return part, err
		}
		element := tag[:max(bytes.IndexAny(tag, " >"), 0)]
		closing := bytes.HasPrefix(element, []byte("/"))
		switch string(bytes.Trim(element[bytes.IndexByte(element, ':')+1:], "/")) {
		case "c":
			if !closing {
				cell = append(cell[:0], tag...)
				part.addCell(tag)
				part.emptyStyle = part.emptyStyle || bytes.Contains(tag, emptyStyle)
			} else if awaitsValue {
				part.uncalculated++
				part.firstUncalculated = cmp.Or(part.firstUncalculated, string(cellName.Find(cell)))
			}
			awaitsValue = false
		case "col":
			part.addColumns(tag)
		case "row":
			if !closing {
				part.addRow(tag)
			}
			part.emptyStyle = part.emptyStyle || bytes.Contains(tag, emptyStyle)
		case "f":
			awaitsValue = true
		case "v":
			if !closing && !bytes.HasSuffix(tag, []byte("><")) {
				part.addNumber(cell, tag)
			}
			// A formula that gives text may give an empty one.
			awaitsValue = awaitsValue && bytes.HasSuffix(tag, []byte("><")) && !bytes.Contains(cell, []byte(`t="str"`))
		case "mergeCell":
			part.addMerge(mergedArea.FindSubmatch(tag))
		}
	}
}

func isHidden(tag []byte) bool {
	return bytes.Contains(tag, []byte(` hidden="1"`)) || bytes.Contains(tag, []byte(` hidden="true"`))
}

// attribute is the number that a pattern finds in a tag, or 0.
func attribute(pattern *regexp.Regexp, tag []byte) int {
	m := pattern.FindSubmatch(tag)
	if m == nil {
		return 0
	}
	return atoi(string(m[1]))
}

func (p *sheetPart) addRow(tag []byte) {
	p.line = max(attribute(rowNumber, tag), p.line+1)
	p.column = 0
	if isHidden(tag) {
		p.hiddenLines = append(p.hiddenLines, p.line)
	}
}

// textOf is the text of a tag's attribute. Its name comes with the blank before it, and the equals sign and quotation mark after it.
func textOf(tag []byte, name string) []byte {
	_, rest, _ := bytes.Cut(tag, []byte(name))
	text, _, _ := bytes.Cut(rest, []byte(`"`))
	return text
}

// addCell moves on to a cell, which need not state its place if it follows the one before.
func (p *sheetPart) addCell(tag []byte) {
	letters := bytes.TrimRight(textOf(tag, ` r="`), "0123456789")
	column, err := excelize.ColumnNameToNumber(string(letters))
	if err != nil {
		column = p.column + 1
	}
	p.column = column
}

// addNumber notes the value of a cell, if it is of the type for numbers.
func (p *sheetPart) addNumber(cell, value []byte) {
	kind := string(textOf(cell, ` t="`))
	if kind != "" && kind != "n" || p.column < 1 || p.column > maxColumns {
		return
	}
	for len(p.stored) < p.column {
		p.stored = append(p.stored, storedNumbers{formats: p.formats})
	}
	style := max(atoi(string(textOf(cell, ` s="`))), 0)
	digits := value[bytes.IndexByte(value, '>')+1 : len(value)-1]
	p.stored[p.column-1].add(storedNumber{line: int32(p.line), style: int32(style)}, digits)
}

// addColumns passes over a hidden range that reaches past the widest table, which only hides the unused rest of a sheet.
func (p *sheetPart) addColumns(tag []byte) {
	if !isHidden(tag) || attribute(lastColumn, tag) > maxColumns || len(p.hiddenColumns) == maxColumns {
		return
	}
	first, _ := excelize.ColumnNumberToName(attribute(firstColumn, tag))
	last, _ := excelize.ColumnNumberToName(attribute(lastColumn, tag))
	if last != first {
		first += "–" + last
	}
	p.hiddenColumns = append(p.hiddenColumns, first)
}

func (p *sheetPart) addMerge(area [][]byte) {
	if area == nil {
		return
	}
	column, first, err := excelize.CellNameToCoordinates(string(area[1]))
	_, last, otherErr := excelize.CellNameToCoordinates(string(area[2]))
	if err == nil && otherErr == nil && last > first {
		if p.merges == nil {
			p.merges = map[int][]merge{}
		}
		p.merges[first] = append(p.merges[first], merge{column: column - 1, lastLine: last})
	}
}
