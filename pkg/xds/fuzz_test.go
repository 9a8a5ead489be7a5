package xds

import (
	"bytes"
	"compress/gzip"
	"io"
	"testing"
)

// FuzzLoad also compresses each input itself, because the gzip checksum would reject nearly every mutation.
func FuzzLoad(f *testing.F) {
	header := append([]byte(savedMagic), wholeFormat)
	saved, err := snapshotOf(f, "cluster/a", "cluster/a standalone", "endpoints/a", "secret/s=key", "listener/l", "route/r=a").Save(1 << 10)
	if err != nil {
		f.Fatal(err)
	}
	reader, err := gzip.NewReader(bytes.NewReader(saved[len(header):]))
	if err != nil {
		f.Fatal(err)
	}
	plain, _ := io.ReadAll(reader)
	f.Add(saved)
	f.Add(plain)
	f.Fuzz(func(t *testing.T, input []byte) {
		wrapped := bytes.NewBuffer(bytes.Clone(header))
		writer, _ := gzip.NewWriterLevel(wrapped, gzip.NoCompression)
		_, _ = writer.Write(input)
		_ = writer.Close()
		for _, form := range [][]byte{input, wrapped.Bytes()} {
			snapshot, err := Load(form)
			if err != nil {
				continue
			}
			snapshot.Standalone()
			again, err := NewSnapshot(snapshot.Resources())
			if err != nil || again.Version() != snapshot.Version() {
				t.Errorf("version %s comes back as %s: %v", snapshot.Version(), again.Version(), err)
			}
		}
	})
}
