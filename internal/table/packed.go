// Package table packs the answer to a query, so that a million rows take little room and are read one by one.
// The format is gzip over lines of JSON: the names of the columns, and then each row.
package table

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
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
	if p.Count++; p.Count == large {
		_, _ = p.buffer.Flush(), p.zip.Close()
		p.zip = gzip.NewWriter(&p.out) // a reader takes the two streams as one
		p.buffer.Reset(p.zip)
	}
	return p.encoder.Encode(row) == nil
}

// Bytes ends the table.
func (p *Packer) Bytes() []byte {
	_, _ = p.buffer.Flush(), p.zip.Close()
	return p.out.Bytes()
}

// Each calls f with the names of the columns, and then with each row. Numbers are json.Number.
func Each(packed io.Reader, f func(cells []any) error) error {
	zip, err := gzip.NewReader(packed)
	if err != nil {
		return err
	}
	decoder := json.NewDecoder(zip)
	for decoder.UseNumber(); err == nil; {
		var cells []any
		if err = decoder.Decode(&cells); err == nil {
			err = f(cells)
		}
	}
	return lo.Ternary(errors.Is(err, io.EOF), nil, err)
}
