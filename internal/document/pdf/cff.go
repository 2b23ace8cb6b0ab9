package pdf

import (
	"encoding/binary"
	"slices"
	"sync"

	"belfry/internal/font"
)

// This file writes a font in the Compact Font Format (Adobe's Technical Notes 5176 and 5177), whose names it uses.

// The operators of a dictionary.
var (
	opFontBBox      = []byte{5}
	opCharset       = []byte{15}
	opCharStrings   = []byte{17}
	opPrivate       = []byte{18}
	opNominalWidthX = []byte{21}
	opROS           = []byte{12, 30}
	opCIDCount      = []byte{12, 34}
	opFDArray       = []byte{12, 36}
	opFDSelect      = []byte{12, 37}
)

// compactFont makes a font of at least two glyphs, in which each glyph's CID is its place in the list.
func compactFont(name string, glyphs []*font.Glyph) []byte {
	programs := make([][]byte, len(glyphs))
	for i, glyph := range glyphs {
		programs[i] = charString(glyph)
	}
	count := uint16(len(glyphs))
	// Both tables are one range over all glyphs.
	charset := binary.BigEndian.AppendUint16([]byte{2, 0, 1}, count-2)
	fdSelect := binary.BigEndian.AppendUint16([]byte{3, 0, 1, 0, 0, 0}, count)
	charStrings := index(programs...)
	private := entry(opNominalWidthX, 0)

	// The head has the offsets of what follows it. Its length does not depend on them, since each takes five bytes.
	head := func(start int) []byte {
		const firstOwnString = 391
		top := slices.Concat(
			entry(opROS, firstOwnString, firstOwnString+1, 0),
			entry(opFontBBox, glyphBounds...),
			entry(opCIDCount, len(glyphs)),
			entry(opCharset, start),
			entry(opFDSelect, start+len(charset)),
			entry(opCharStrings, start+len(charset)+len(fdSelect)),
			entry(opFDArray, start+len(charset)+len(fdSelect)+len(charStrings)),
		)
		version := []byte{1, 0, 4, 4}
		return slices.Concat(version, index([]byte(name)), index(top), index([]byte("Adobe"), []byte("Identity")), index())
	}
	body := slices.Concat(head(len(head(0))), charset, fdSelect, charStrings)
	fdArray := func(privateAt int) []byte { return index(entry(opPrivate, len(private), privateAt)) }
	return slices.Concat(body, fdArray(len(body)+len(fdArray(0))), private)
}

// entry is one entry of a dictionary.
func entry(operator []byte, operands ...int) []byte {
	const fiveBytes = 29
	var out []byte
	for _, v := range operands {
		out = binary.BigEndian.AppendUint32(append(out, fiveBytes), uint32(int32(v)))
	}
	return append(out, operator...)
}

// index is a list of items with their offsets.
func index(items ...[]byte) []byte {
	const offsetSize = 4
	out := binary.BigEndian.AppendUint16(nil, uint16(len(items)))
	if len(items) == 0 {
		return out
	}
	offset := uint32(1)
	out = binary.BigEndian.AppendUint32(append(out, offsetSize), offset)
	for _, item := range items {
		offset += uint32(len(item))
		out = binary.BigEndian.AppendUint32(out, offset)
	}
	return append(out, slices.Concat(items...)...)
}

// The operators of a glyph's program.
const (
	rlineto   = 5
	rrcurveto = 8
	endchar   = 14
	rmoveto   = 21
)

// knownPrograms holds each glyph's program for the life of the process, so that a file only has to join them.
var knownPrograms sync.Map

// charString is the program that draws a glyph.
func charString(glyph *font.Glyph) []byte {
	if known, ok := knownPrograms.Load(glyph); ok {
		return known.([]byte)
	}
	var p program
	p.number(units(glyph.Advance))
	glyph.Outline.Trace(&p)
	p.code = append(p.code, endchar)
	knownPrograms.Store(glyph, p.code)
	return p.code
}

// program is a font.Pen that writes each point as a step from the one before it.
type program struct {
	code []byte
	x, y int
}

func (p *program) MoveTo(to font.Point) { p.steps(rmoveto, to) }

func (p *program) LineTo(to font.Point) { p.steps(rlineto, to) }

func (p *program) CurveTo(first, second, to font.Point) { p.steps(rrcurveto, first, second, to) }

func (p *program) steps(operator byte, points ...font.Point) {
	for _, point := range points {
		x, y := units(point.X), units(point.Y)
		p.number(x - p.x)
		p.number(y - p.y)
		p.x, p.y = x, y
	}
	p.code = append(p.code, operator)
}

func (p *program) number(v int) {
	const threeBytes = 28
	if v >= -107 && v <= 107 {
		p.code = append(p.code, byte(v+139))
		return
	}
	p.code = binary.BigEndian.AppendUint16(append(p.code, threeBytes), uint16(int16(v)))
}
