package pdf

import (
	"bytes"
	"cmp"
	"fmt"
	"image"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf16"

	"github.com/klauspost/compress/zlib"

	"belfry/internal/document"
)

// file gathers the pages of a PDF and what they share, and then writes them as its numbered objects.
type file struct {
	paper    paper
	sheets   []*sheet
	typeface typeface
	pictures []image.Image
	// opacities are those that pages use, in percent.
	opacities map[int]bool

	out bytes.Buffer
	// offsets says where in out each object begins. The first is that of object 1.
	offsets []int
}

func newFile(size paper) *file {
	return &file{paper: size, typeface: newTypeface(), opacities: map[int]bool{}}
}

func (f *file) addSheet() *sheet {
	s := &sheet{file: f}
	s.op("cm", 1, 0, 0, -1, 0, f.paper.height) // a PDF's own y points up
	f.sheets = append(f.sheets, s)
	return s
}

// object is the number of one of a file's objects. It prints as a reference to that.
type object int

func (o object) String() string { return fmt.Sprintf("%d 0 R", int(o)) }

// reserve numbers an object that others refer to before it is written.
func (f *file) reserve() object {
	f.offsets = append(f.offsets, 0)
	return object(len(f.offsets))
}

func (f *file) set(o object, format string, values ...any) {
	f.offsets[o-1] = f.out.Len()
	fmt.Fprintf(&f.out, "%d 0 obj\n", int(o))
	fmt.Fprintf(&f.out, format, values...)
	f.out.WriteString("\nendobj\n")
}

func (f *file) add(format string, values ...any) object {
	o := f.reserve()
	f.set(o, format, values...)
	return o
}

var packers = sync.Pool{New: func() any {
	packer, _ := zlib.NewWriterLevel(nil, 2) // the level is valid
	return packer
}}

// addStream adds compressed data, with further entries for its dictionary.
func (f *file) addStream(entries string, data []byte) object {
	packer := packers.Get().(*zlib.Writer)
	defer packers.Put(packer)
	var packed bytes.Buffer
	packer.Reset(&packed)
	_, _ = packer.Write(data) // writing to memory cannot fail
	_ = packer.Close()
	return f.add("<<%s/Filter/FlateDecode/Length %d>>\nstream\n%s\nendstream", entries, packed.Len(), packed.Bytes())
}

func (f *file) write(w io.Writer, d *document.Document, created time.Time) error {
	f.out.WriteString("%PDF-1.6\n%\xe2\xe3\xcf\xd3\n")
	tree := f.reserve()
	resources := f.addResources()
	var pages []object
	for _, s := range f.sheets {
		content := f.addStream("", s.content)
		pages = append(pages, f.add("<</Type/Page/Parent %v/MediaBox[0 0 %g %g]/Resources %v/Contents %v/Annots %v>>",
			tree, f.paper.width, f.paper.height, resources, content, f.addLinks(s.links)))
	}
	f.set(tree, "<</Type/Pages/Kids %v/Count %d>>", pages, len(pages))
	catalog := f.add("<</Type/Catalog/Pages %v/Lang<%x>/ViewerPreferences<</DisplayDocTitle true>>>>", tree, cmp.Or(d.Language, "en"))
	info := f.add("<</Title<feff%s>/Producer(Belfry)/CreationDate(D:%sZ)>>", utf16Hex(d.Title), created.UTC().Format("20060102150405"))

	index := f.out.Len()
	fmt.Fprintf(&f.out, "xref\n0 %d\n0000000000 65535 f \n", len(f.offsets)+1)
	for _, offset := range f.offsets {
		fmt.Fprintf(&f.out, "%010d 00000 n \n", offset)
	}
	fmt.Fprintf(&f.out, "trailer\n<</Size %d/Root %v/Info %v>>\nstartxref\n%d\n%%%%EOF\n", len(f.offsets)+1, catalog, info, index)
	_, err := f.out.WriteTo(w)
	return err
}

func (f *file) addResources() object {
	var pictures, opacities strings.Builder
	for i, picture := range f.pictures {
		fmt.Fprintf(&pictures, "/P%d %v", i, f.addPicture(picture))
	}
	for _, percent := range slices.Sorted(maps.Keys(f.opacities)) {
		fmt.Fprintf(&opacities, "/O%d<</ca %.2f/CA %.2[2]f>>", percent, float64(percent)/100)
	}
	return f.add("<</Font<</F %v>>/XObject<<%s>>/ExtGState<<%s>>>>", f.typeface.addTo(f), &pictures, &opacities)
}

func (f *file) addPicture(picture image.Image) object {
	area := picture.Bounds()
	pixels := make([]byte, 0, 3*area.Dx()*area.Dy())
	for y := area.Min.Y; y < area.Max.Y; y++ {
		for x := area.Min.X; x < area.Max.X; x++ {
			r, g, b, _ := picture.At(x, y).RGBA()
			pixels = append(pixels, byte(r>>8), byte(g>>8), byte(b>>8))
		}
	}
	const entries = "/Type/XObject/Subtype/Image/Width %d/Height %d/ColorSpace/DeviceRGB/BitsPerComponent 8"
	return f.addStream(fmt.Sprintf(entries, area.Dx(), area.Dy()), pixels)
}

// addLinks writes each address in hexadecimal, in which none of its characters can end the string.
func (f *file) addLinks(links []link) []object {
	var added []object
	for _, l := range links {
		added = append(added, f.add("<</Type/Annot/Subtype/Link/Rect[%.2f %.2f %.2f %.2f]/Border[0 0 0]/A<</S/URI/URI<%x>>>>>",
			l.left, f.paper.height-l.bottom, l.right, f.paper.height-l.top, asciiURL(l.url)))
	}
	return added
}

// asciiURL escapes the bytes that a PDF does not allow in an address.
func asciiURL(address string) string {
	var ascii strings.Builder
	for _, b := range []byte(address) {
		if b > '~' {
			fmt.Fprintf(&ascii, "%%%02X", b)
			continue
		}
		ascii.WriteByte(b)
	}
	return ascii.String()
}

func utf16Hex(text string) string {
	var digits strings.Builder
	for _, unit := range utf16.Encode([]rune(text)) {
		fmt.Fprintf(&digits, "%04x", unit)
	}
	return digits.String()
}
