// Package table writes the numbers of a query's answer for people, and packs its rows, so that a million of them take little room
// and are read one by one. The packed format is gzip over lines of JSON: the names of the columns, and then each row.
package table

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/samber/lo"
)

// The limits of one table. A sheet of Excel has no more rows.
const (
	Max     = 1<<20 - 1
	MaxSize = 48 << 20
)

// large is the number of rows from which a table is worth a compressor with state.
const large = 5000

// Packer takes rows. Writing to memory does not fail.
type Packer struct {
	out     bytes.Buffer
	zip     *gzip.Writer
	buffer  *bufio.Writer
	encoder *json.Encoder
	// Count is the rows so far.
	Count int
}

// NewPacker begins a table.
func NewPacker(columns []string) *Packer {
	p := &Packer{}
	// A compressor with state takes a megabyte, and a burst has thousands of small tables.
	p.zip, _ = gzip.NewWriterLevel(&p.out, gzip.StatelessCompression)
	p.buffer = bufio.NewWriterSize(p.zip, 32<<10)
	p.encoder = json.NewEncoder(p.buffer)
	_ = p.encoder.Encode(columns)
	return p
}

// Add reports whether there was room for a row of plain values.
func (p *Packer) Add(row []any) bool {
	if p.Count == Max || p.out.Len() > MaxSize {
		return false
	}
	p.Count++
	if p.Count == large {
		p.endStream()
		p.zip = gzip.NewWriter(&p.out) // a reader takes the two streams as one
		p.buffer.Reset(p.zip)
	}
	return p.encoder.Encode(row) == nil
}

// Bytes ends the table.
func (p *Packer) Bytes() []byte {
	p.endStream()
	return p.out.Bytes()
}

func (p *Packer) endStream() {
	_ = p.buffer.Flush()
	_ = p.zip.Close()
}

// Each calls f with the names of the columns, and then with each row. Numbers are json.Number.
// To stop early, f returns io.EOF.
func Each(packed io.Reader, f func(cells []any) error) error {
	zip, err := gzip.NewReader(packed)
	if err != nil {
		return err
	}
	decoder := json.NewDecoder(zip)
	decoder.UseNumber()
	for {
		var cells []any
		err := decoder.Decode(&cells)
		if err == nil {
			err = f(cells)
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// First reads the names of the columns, and at most so many rows.
func First(packed io.Reader, limit int) (names []string, rows [][]any, err error) {
	err = Each(packed, func(cells []any) error {
		switch {
		case names == nil:
			names = lo.Map(cells, func(name any, _ int) string { return fmt.Sprint(name) })
		case len(rows) == limit:
			return io.EOF
		default:
			rows = append(rows, cells)
		}
		return nil
	})
	return names, rows, err
}
