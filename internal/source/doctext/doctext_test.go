package doctext

import (
	"archive/zip"
	"bytes"
	"fmt"
	"net/url"
	"os"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"belfry/internal/apperr"
)

func docx(t testing.TB, name, body string) []byte {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	part, err := archive.Create(name)
	require.NoError(t, err)
	_, err = fmt.Fprintf(part, `<w:document xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"><w:body>%s</w:body></w:document>`, body)
	require.NoError(t, err)
	require.NoError(t, archive.Close())
	return file.Bytes()
}

// pdf has a German page, an empty one, and a Korean one in a font with two-byte codes.
func pdf() []byte {
	page := func(content int) string {
		return fmt.Sprintf("<< /Type /Page /Parent 2 0 R /MediaBox [0 0 300 200] /Contents %d 0 R /Resources << /Font << /L 9 0 R /K 10 0 R >> >> >>", content)
	}
	stream := func(s string) string { return fmt.Sprintf("<< /Length %d >>\nstream\n%s\nendstream", len(s), s) }
	var file bytes.Buffer
	file.WriteString("%PDF-1.4\n")
	table := "0000000000 65535 f \n"
	for i, object := range []string{
		"<< /Type /Catalog /Pages 2 0 R >>", "<< /Type /Pages /Kids [3 0 R 4 0 R 5 0 R] /Count 3 >>", page(6), page(7), page(8),
		stream(`BT /L 12 Tf 20 100 Td (Gr\366\337e z\344hlt) Tj ET`), stream(""), stream("BT /K 12 Tf 20 100 Td <B9E4CD9C> Tj ET"),
		"<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>",
		`<< /Type /Font /Subtype /Type0 /BaseFont /HYSMyeongJo-Medium /Encoding /UniKS-UCS2-H /DescendantFonts [<< /Type /Font /Subtype /CIDFontType0
			/BaseFont /HYSMyeongJo-Medium /CIDSystemInfo << /Registry (Adobe) /Ordering (Korea1) /Supplement 1 >> >>] >>`,
	} {
		table += fmt.Sprintf("%010d 00000 n \n", file.Len())
		fmt.Fprintf(&file, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	fmt.Fprintf(&file, "xref\n0 11\n%strailer\n<< /Size 11 /Root 1 0 R >>\nstartxref\n%d\n%%%%EOF", table, file.Len())
	return file.Bytes()
}

func TestReadsPDFByPage(t *testing.T) {
	t.Parallel()
	doc, err := Read(t.Context(), Source{Name: "report", Data: pdf()})
	require.NoError(t, err)
	assert.Equal(t, Document{"application/pdf", []Page{{1, "Größe zählt"}, {3, "매출"}}}, doc)

	_, err = Read(t.Context(), Source{Name: "cut.pdf", Data: pdf()[:40]})
	assert.ErrorContains(t, err, "the PDF is damaged")
}

func TestReadsText(t *testing.T) {
	t.Parallel()
	base, err := url.Parse("https://example.com/news/")
	require.NoError(t, err)
	for want, src := range map[string]Source{
		"a\n\nü":       {Name: "a.TXT", Data: []byte("\ufeffa \r\n\r\n\r\n\ru\u0308")},
		"가":            {Name: "a.txt", Data: []byte("\xff\xfe\x00\xac")},
		"Größe":        {Name: "a.txt", Data: []byte("Gr\xf6\xdfe"), Encoding: "windows-1252"},
		"<p>stays</p>": {Name: "a.md", Data: []byte("<p>stays</p>")},
		"매출":           {Name: "a.html", Data: []byte("<meta charset=euc-kr><p>\xb8\xc5\xc3\xe2")},
		"# T\n\n## Head\n\nOne bold & two.\n\n- a\n- b\n\nx | y\n1 | | 3": {Name: "page", Data: []byte(`<!doctype html><title>T</title><style>p{}</style>
			<h2>Head</h2><p>One <b>bo</b>ld
			&amp; two.<script>alert(1)</script></p><ul><li>a<li>b</ul><table><tr><th>x<th>y<tr><td>1</td> <td></td><td>3</table>`)},
		"More <https://example.com/news/2> js": {HTML: true, Base: base, Data: []byte(`<a href="2">More</a> <a href="javascript:x()">js</a>`)},
		"Hello world\n\na | b |": {Name: "a.docx", Data: docx(t, "word/document.xml", `<w:p><w:r><w:t>Hel</w:t></w:r><w:del><w:r><w:delText>x</w:delText></w:r></w:del>`+
			`<w:r><w:t>lo world</w:t></w:r></w:p><w:tbl><w:tr><w:tc><w:p><w:r><w:t>a</w:t></w:r></w:p></w:tc><w:tc><w:p><w:r><w:t>b</w:t></w:r></w:p></w:tc></w:tr></w:tbl>`)},
	} {
		doc, err := Read(t.Context(), src)
		require.NoError(t, err, want)
		assert.Equal(t, []Page{{Text: want}}, doc.Pages)
	}
}

func TestBrokenFilesAreExplained(t *testing.T) {
	t.Parallel()
	for want, src := range map[string]Source{
		"has no text":           {Name: "a.txt", Data: []byte(" \n")},
		"not UTF-8":             {Name: "a.txt", Data: []byte("Gr\xf6\xdfe")},
		"not a known encoding":  {Name: "a.txt", Data: []byte("a"), Encoding: "morse"},
		"is not text":           {Name: "a.bin", Data: []byte("a\x00\x00\x01")},
		"old format":            {Name: "a.doc", Data: []byte("\xd0\xcf\x11\xe0")},
		"not a DOCX":            {Name: "a.xlsx", Data: docx(t, "xl/workbook.xml", "")},
		"cannot be read as a D": {Name: "a.docx", Data: docx(t, "word/document.xml", "<w:p>")},
		"nests deeper":          {Name: "a.docx", Data: docx(t, "word/document.xml", strings.Repeat("<a>", maxDepth))},
		"limit of 5 MiB":        {Name: "a.txt", Data: bytes.Repeat([]byte("a"), MaxText+1)},
	} {
		_, err := Read(t.Context(), src)
		assert.ErrorContains(t, apperr.As(err), want)
	}
}

func FuzzRead(f *testing.F) {
	f.Add([]byte("<html><li><pre> a</li></pre></pre><svg></svg></svg><a href='%'>b</a>"))
	f.Add(docx(f, "word/document.xml", "<w:t>a</w:t>"))
	f.Fuzz(func(t *testing.T, data []byte) {
		doc, err := Read(t.Context(), Source{Data: data, HTML: true, Base: &url.URL{Scheme: "https", Host: "example.com"}})
		require.True(t, err == nil || apperr.As(err) != nil, "%v", err)
		for _, page := range doc.Pages {
			require.True(t, utf8.ValidString(page.Text) && !strings.ContainsRune(page.Text, 0))
		}
	})
}

func TestAFilledFormGivesItsValues(t *testing.T) {
	t.Parallel()
	form, err := os.ReadFile("testdata/filled-form.pdf")
	require.NoError(t, err)
	for _, junk := range []string{"", "\r\nContent-Type: x\r\n\r\n"} {
		doc, err := Read(t.Context(), Source{Name: "form.pdf", Data: append([]byte(junk), form...)})
		require.NoError(t, err)
		assert.Contains(t, doc.Pages[0].Text, "supplier: Alder Tools")
	}
}
