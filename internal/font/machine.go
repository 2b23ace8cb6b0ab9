package font

import (
	"cmp"
	"io"
	"iter"
	"log"
	"math"
	"os"
	"slices"
	"strings"
	"sync"

	textfont "github.com/go-text/typesetting/font"
	"github.com/go-text/typesetting/font/opentype"
	"github.com/go-text/typesetting/fontscan"
)

// installed lists the machine's fonts, the plainest first. It is empty if they cannot be listed.
var installed = sync.OnceValue(func() []fontscan.Footprint {
	// The library insists on writing an index, and a service may have no home folder to keep one in.
	folder, err := os.MkdirTemp("", "belfry-fonts-")
	if err != nil {
		return nil
	}
	defer func() { _ = os.RemoveAll(folder) }()
	fonts, err := fontscan.SystemFonts(log.New(io.Discard, "", 0), folder)
	if err != nil {
		return nil
	}
	slices.SortStableFunc(fonts, func(a, b fontscan.Footprint) int { return cmp.Compare(oddness(a), oddness(b)) })
	return fonts
})

// oddness is how far a font is from an upright sans-serif of normal weight.
func oddness(f fontscan.Footprint) float64 {
	score := math.Abs(float64(f.Aspect.Weight - textfont.WeightNormal))
	if f.Aspect.Style != textfont.StyleNormal || f.Aspect.Stretch != textfont.StretchNormal {
		score += 1000
	}
	if !strings.Contains(f.Family, "sans") || strings.Contains(f.Family, "mono") {
		score += 50
	}
	return score
}

// opened holds the machine's fonts that were read, and nil for one that could not be.
var opened = map[fontscan.Location]*face{}

// machineFaces yields the machine's fonts that have a character.
func machineFaces(r rune) iter.Seq[*face] {
	return func(yield func(*face) bool) {
		for _, candidate := range installed() {
			if !candidate.Runes.Contains(r) {
				continue
			}
			f, tried := opened[candidate.Location]
			if !tried {
				f = open(candidate.Location)
				opened[candidate.Location] = f
			}
			if f != nil && !yield(f) {
				return
			}
		}
	}
}

func open(at fontscan.Location) *face {
	file, err := os.Open(at.File)
	if err != nil {
		return nil
	}
	defer func() { _ = file.Close() }()
	loaders, err := opentype.NewLoaders(file)
	if err != nil || int(at.Index) >= len(loaders) {
		return nil
	}
	parsed, err := textfont.NewFont(loaders[at.Index])
	if err != nil {
		return nil
	}
	return newFace(textfont.NewFace(parsed), Regular)
}
