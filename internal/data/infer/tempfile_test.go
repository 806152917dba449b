package infer

import (
	"bytes"
	"io"
	"strings"
	"testing"
)

func TestATemporaryFileHoldsNothingInClear(t *testing.T) {
	file, err := NewTempFile()
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	text := strings.Repeat("ann@example.com,", 10_000) + "end"
	for _, piece := range []string{text[:5], text[5:]} {
		if _, err := io.WriteString(file, piece); err != nil {
			t.Fatal(err)
		}
	}
	for _, offset := range []int64{0, 7, 16, 70_001} {
		if got, err := io.ReadAll(file.From(offset)); err != nil || string(got) != text[offset:] {
			t.Errorf("from %d it gave %.40q and %v", offset, got, err)
		}
	}
	stored, err := io.ReadAll(io.NewSectionReader(file.file, 0, file.Size()))
	if err != nil || len(stored) != len(text) || bytes.Contains(stored, []byte("example")) {
		t.Errorf("the disk has %.40q, and the error is %v", stored, err)
	}
}
