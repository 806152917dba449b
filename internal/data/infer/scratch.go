package infer

import (
	"bytes"
	"io"
)

// scratch keeps bytes for the second pass: a few in memory, and the rest in a temporary file.
type scratch struct {
	file *TempFile
	// pending follows the written bytes, which are in the file.
	pending []byte
	written int64
}

const (
	// scratchInMemory lets a small batch do with no temporary directory.
	scratchInMemory = 1 << 20
	scratchBuffer   = 64 << 10
)

func (s *scratch) size() int64 { return s.written + int64(len(s.pending)) }

func (s *scratch) Write(p []byte) (int, error) {
	s.pending = append(s.pending, p...)
	if len(s.pending) > scratchInMemory || s.file != nil && len(s.pending) > scratchBuffer {
		return len(p), s.flush()
	}
	return len(p), nil
}

// open makes sure of the file.
func (s *scratch) open() (err error) {
	if s.file == nil {
		s.file, err = NewTempFile()
	}
	return err
}

func (s *scratch) flush() error {
	if err := s.open(); err != nil {
		return err
	}
	if _, err := s.file.Write(s.pending); err != nil {
		return err
	}
	s.written += int64(len(s.pending))
	s.pending = s.pending[:0]
	if cap(s.pending) > scratchInMemory { // from now on a buffer is enough
		s.pending = nil
	}
	return nil
}

// ReadAt is safe for concurrent use, between writes.
func (s *scratch) ReadAt(p []byte, offset int64) (n int, err error) {
	if offset < s.written {
		n, err = s.file.ReadAt(p[:min(int64(len(p)), s.written-offset)], offset)
		if err != nil || n == len(p) {
			return n, err
		}
	}
	rest, err := bytes.NewReader(s.pending).ReadAt(p[n:], offset+int64(n)-s.written)
	return n + rest, err
}

func (s *scratch) section(offset, size int64) *io.SectionReader {
	return io.NewSectionReader(s, offset, size)
}
