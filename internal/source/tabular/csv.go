package tabular

import (
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"math"
	"os"
	"regexp"
	"slices"
	"strings"

	"belfry/internal/apperr"
	"belfry/internal/source/charset"
)

var (
	errLongRow = apperr.Limit("uploadId", "a row is longer than the limit of %d KiB; a quotation mark may be left open", maxRow>>10)
	// errEnough ends a reading that needed only the first rows.
	errEnough = errors.New("enough rows")
)

type csvFile struct {
	file      *os.File
	encoding  string
	separator rune
	// trial passes over rows with faulty quotation marks, since the separator may be the wrong one.
	trial bool
}

func openCSV(file *os.File, name, encoding string) (sheet, error) {
	c := &csvFile{file: file, encoding: encoding, separator: ','}
	start := c.start()
	if jsonStart.Match(start) {
		return sheet{}, apperr.Invalid("uploadId", "the file is JSON, which Belfry reads only as a linked table, and in UTF-8; link it, or save it as XLSX or CSV")
	}
	if markup.Match(start) {
		return sheet{}, apperr.Invalid("uploadId", "the file is a web page or XML, whatever its name says; open it in a spreadsheet program and save it as XLSX or CSV")
	}
	var best separatorFit
	for _, separator := range ",;\t|" {
		trial := csvFile{file: file, encoding: encoding, separator: separator, trial: true}
		if found := trial.fit(); found.beats(best) {
			c.separator, best = separator, found
		}
	}
	if best.width > 1 && c.separator == ',' && isOneColumnOfDecimals(file, encoding) {
		c.separator = ';'
	}
	if err := c.rows(func(int, []string) error { return nil }); err != nil {
		return sheet{}, err
	}
	return sheet{name: name, rows: c.rows, separator: c.separator}, nil
}

// markup is how a web page or an XML file begins. Many programs export those under the name of a workbook.
var markup = regexp.MustCompile(`(?i)^\s*(<(!doctype|!--|\?xml|html|head|meta|body|style|table|div)\b|MIME-Version:)`)

// jsonStart is how an object or a list of objects begins.
var jsonStart = regexp.MustCompile(`^\s*(\[\s*)?\{\s*"[^"]*"\s*:`)

// start returns the first characters of the file.
func (c *csvFile) start() []byte {
	// Every byte is a character in this encoding, and a byte-order mark goes before it.
	text, err := charset.Reader(io.NewSectionReader(c.file, 0, math.MaxInt64), "latin1")
	if err != nil {
		return nil
	}
	start, _ := io.ReadAll(io.LimitReader(text, 256)) // A fault shows again when the file is read.
	return start
}

// separatorFit is how well a separator fits a file's first rows.
type separatorFit struct {
	// count rows have the commonest number of fields above one, which is width.
	count, width int
	// decimalCommas says that below a header most of them have a field such as 88,10, so that the comma separates nothing.
	decimalCommas bool
}

func (a separatorFit) beats(other separatorFit) bool {
	if a.decimalCommas != other.decimalCommas {
		return a.decimalCommas
	}
	return a.count > other.count || a.count == other.count && a.width > other.width
}

// tightComma has no blank after it, as one within a column's name would.
var tightComma = regexp.MustCompile(`,\S`)

var decimalComma = regexp.MustCompile(`^[-+]?[\d.]+(,\d+)+ ?(€|EUR|원)?$`)

func (c *csvFile) fit() separatorFit {
	var found separatorFit
	// These are by the number of fields.
	counts, decimals := map[int]int{}, map[int]int{}
	hasHeader := map[int]bool{}
	seen := 0
	_ = c.rows(func(_ int, cells []string) error { // A fault shows again when the file is read.
		counts[len(cells)]++
		if len(cells) > 1 && counts[len(cells)] > found.count {
			found.count, found.width = counts[len(cells)], len(cells)
		}
		if slices.ContainsFunc(cells, decimalComma.MatchString) {
			decimals[len(cells)]++
		} else if counts[len(cells)] == 1 {
			hasHeader[len(cells)] = !slices.ContainsFunc(cells, tightComma.MatchString)
		}
		seen++
		if seen == sampleRows {
			return errEnough
		}
		return nil
	})
	if found.count*3 < seen && found.count < 2 || found.count*10 < seen {
		return separatorFit{}
	}
	found.decimalCommas = c.separator != ',' && hasHeader[found.width] && 2*decimals[found.width] > found.count
	return found
}

// isOneColumnOfDecimals finds a file with one name above numbers such as 10,50, in which the comma separates nothing.
func isOneColumnOfDecimals(file *os.File, encoding string) bool {
	whole := csvFile{file: file, encoding: encoding, separator: ';', trial: true}
	var lines []string
	_ = whole.rows(func(_ int, cells []string) error { // A fault shows again when the file is read.
		lines = append(lines, strings.Join(cells, ";"))
		if len(lines) == sampleRows {
			return errEnough
		}
		return nil
	})
	if len(lines) < 2 || hasDigit(lines[0]) {
		return false
	}
	separatesFields := func(line string) bool { return strings.Contains(line, ",") && !decimalComma.MatchString(line) }
	return slices.ContainsFunc(lines, decimalComma.MatchString) && !slices.ContainsFunc(lines, separatesFields)
}

func (c *csvFile) rows(f func(line int, cells []string) error) error {
	text, err := charset.Reader(io.NewSectionReader(c.file, 0, math.MaxInt64), c.encoding)
	if err != nil {
		return err
	}
	lines := &lineReader{r: text}
	r := csv.NewReader(lines)
	r.Comma = c.separator
	r.FieldsPerRecord = -1
	r.ReuseRecord = true
	r.TrimLeadingSpace = c.separator != '\t'
	quotes := newQuoting(c.separator)
	for ; ; lines.since = 0 {
		cells, err := r.Read()
		if errors.Is(err, io.EOF) {
			return nil
		}
		written := lines.take(r.InputOffset())
		var line int
		if fault, ok := errors.AsType[*csv.ParseError](err); ok {
			line = fault.StartLine
			cells, err = quotes.splitLoosely(line, string(written))
		} else if err != nil {
			return charset.Explain(err)
		} else {
			line, _ = r.FieldPos(0)
		}
		if err == nil && !c.trial {
			err = quotes.check(line, cells, written)
		}
		if err != nil && c.trial {
			continue
		}
		if err != nil {
			return err
		}
		if err := f(line, cells); err != nil {
			return err
		}
	}
}

// lineReader ends every line with \n, and bounds the bytes read since its count was last reset.
type lineReader struct {
	r       io.Reader
	since   int
	afterCR bool
	// kept is the text from offset on.
	kept   []byte
	offset int64
}

// take returns the text from the last call's end up to this one, without the line breaks around it.
func (l *lineReader) take(end int64) []byte {
	text := l.kept[:end-l.offset]
	l.kept = l.kept[len(text):]
	l.offset = end
	return bytes.Trim(text, "\n")
}

func (l *lineReader) Read(p []byte) (int, error) {
	if l.since > maxRow {
		return 0, errLongRow
	}
	n, err := l.r.Read(p)
	out := p[:0]
	for _, b := range p[:n] {
		switch {
		case b == '\r':
			out = append(out, '\n')
		case b != '\n' || !l.afterCR:
			out = append(out, b)
		}
		l.afterCR = b == '\r'
	}
	l.since += n
	l.kept = append(l.kept, out...)
	return len(out), err
}
