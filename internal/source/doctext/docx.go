package doctext

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"slices"
	"strings"

	"belfry/internal/apperr"
)

const (
	// maxPart bounds a part of a DOCX file once unpacked, and maxDepth the nesting of its XML.
	maxPart  = 100 << 20
	maxDepth = 200
)

func readDOCX(data []byte) (string, error) {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return "", brokenDOCX(err)
	}
	var out strings.Builder
	for i, name := range []string{"word/document.xml", "word/footnotes.xml", "word/endnotes.xml"} {
		// Word for the web saves the main part as document2.xml.
		at := slices.IndexFunc(archive.File, func(f *zip.File) bool { return strings.Replace(f.Name, "2.xml", ".xml", 1) == name })
		if at < 0 && i == 0 {
			return "", apperr.Invalid(field, "the file is an archive, but not a DOCX document; a spreadsheet is uploaded as a database")
		}
		if at >= 0 {
			if err := readPart(&out, archive.File[at]); err != nil {
				return "", err
			}
		}
	}
	return out.String(), nil
}

func brokenDOCX(err error) error {
	return apperr.Invalid(field, "the file cannot be read as a DOCX document: %v", err)
}

func readPart(out *strings.Builder, file *zip.File) error {
	if file.UncompressedSize64 > maxPart {
		return apperr.Limit(field, "the document unpacks to more than the limit of %d MiB", maxPart>>20)
	}
	part, err := file.Open()
	if err != nil {
		return brokenDOCX(err)
	}
	defer func() { _ = part.Close() }()
	var open []string
	for decoder := xml.NewDecoder(part); out.Len() <= MaxText; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return brokenDOCX(err)
		}
		switch t := token.(type) {
		case xml.StartElement:
			open = append(open, t.Name.Local)
			if len(open) > maxDepth {
				return apperr.Limit(field, "the document nests deeper than the limit of %d levels", maxDepth)
			}
		case xml.CharData:
			// Fallback repeats a text box for old readers, and moveFrom is where tracked text used to be.
			if len(open) > 0 && open[len(open)-1] == "t" && !slices.Contains(open, "Fallback") && !slices.Contains(open, "moveFrom") {
				out.Write(t)
			}
		case xml.EndElement:
			open = open[:len(open)-1]
			out.WriteString(docxGap(t.Name.Local, open))
		}
	}
	return errTooMuchText
}

// docxGap is what follows an element in the text, given the elements around it.
func docxGap(element string, around []string) string {
	switch {
	case element == "p" && slices.Contains(around, "tc"):
		return " "
	case element == "p", element == "tbl":
		return "\n\n"
	case element == "tc":
		return "| "
	case element == "tr", element == "br", element == "cr":
		return "\n"
	case element == "tab" && !slices.Contains(around, "tabs"):
		return "\t"
	case element == "noBreakHyphen":
		return "-"
	}
	return ""
}
