package tabular

import (
	"bufio"
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
)

// BenchmarkImport50MiB imports the largest upload, beside reading it whole with encoding/csv.
// On Linux it reports the process's peak memory, SQLite's included.
func BenchmarkImport50MiB(b *testing.B) {
	const size = 50 << 20
	source := filepath.Join(b.TempDir(), "sales.csv")
	file, err := os.Create(source)
	require.NoError(b, err)
	w := bufio.NewWriter(file)
	written, _ := w.WriteString("order_id,day,region,product,units,amount\n")
	for i := 0; written < size-100; i++ {
		n, _ := fmt.Fprintf(w, "%d,2027-%02d-%02d,Region %c,\"Widget, größe %c\",%d,%d.%02d\n", i, i%12+1, i%28+1, 'A'+i%9, 'A'+i%23, i%40, i%5000, i%100)
		written += n
	}
	require.NoError(b, w.Flush())
	require.NoError(b, file.Close())

	measure := func(name string, work func() error) {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(size)
			debug.FreeOSMemory()
			_ = os.WriteFile("/proc/self/clear_refs", []byte("5"), 0) // resets the peak
			for b.Loop() {
				require.NoError(b, work())
			}
			status, _ := os.ReadFile("/proc/self/status")
			if peak := regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status); peak != nil {
				kib, _ := strconv.ParseFloat(string(peak[1]), 64)
				b.ReportMetric(kib/1024, "peak-MiB")
			}
		})
	}
	measure("import", func() error {
		_, err := Import(b.Context(), filepath.Join(b.TempDir(), "tables"), source, "sales.csv", Options{})
		return err
	})
	measure("baseline-read-whole", func() error {
		file, err := os.Open(source)
		if err != nil {
			return err
		}
		defer func() { _ = file.Close() }()
		_, err = csv.NewReader(file).ReadAll()
		return err
	})
}
