package infer

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/binary"
	"io"
	"os"
)

// TempFile holds rows before any rule has masked them. So it is encrypted, under a key that only this process has,
// and it has no name where the system allows that. It is only appended to, and then safe for concurrent reads.
type TempFile struct {
	file   *os.File
	cipher cipher.Block
	size   int64
	sealed []byte
}

// NewTempFile must be followed by [TempFile.Close].
func NewTempFile() (*TempFile, error) {
	var key [16]byte
	_, _ = rand.Read(key[:]) // it never fails
	block, err := aes.NewCipher(key[:])
	if err != nil {
		return nil, err
	}
	file, err := os.CreateTemp("", "landfall-*.spool")
	if err != nil {
		return nil, err
	}
	_ = os.Remove(file.Name()) // Close tries again
	return &TempFile{file: file, cipher: block}, nil
}

// Size counts the bytes that have been written.
func (t *TempFile) Size() int64 { return t.size }

// Write appends.
func (t *TempFile) Write(p []byte) (written int, err error) {
	const mostAtOnce = 64 << 10
	for written < len(p) && err == nil {
		t.sealed = append(t.sealed[:0], p[written:min(len(p), written+mostAtOnce)]...)
		t.crypt(t.sealed, t.size)
		var n int
		n, err = t.file.WriteAt(t.sealed, t.size)
		t.size += int64(n)
		written += n
	}
	return written, err
}

// ReadAt implements [io.ReaderAt].
func (t *TempFile) ReadAt(p []byte, offset int64) (int, error) {
	n, err := t.file.ReadAt(p, offset)
	t.crypt(p[:n], offset)
	return n, err
}

// From returns a reader of all that has been written from an offset on.
func (t *TempFile) From(offset int64) *io.SectionReader {
	return io.NewSectionReader(t, offset, t.size-offset)
}

// crypt encrypts or decrypts the bytes at an offset. In counter mode each needs only its own place.
func (t *TempFile) crypt(p []byte, offset int64) {
	var counter, skipped [aes.BlockSize]byte
	binary.BigEndian.PutUint64(counter[8:], uint64(offset/aes.BlockSize))
	stream := cipher.NewCTR(t.cipher, counter[:])
	stream.XORKeyStream(skipped[:], skipped[:offset%aes.BlockSize])
	stream.XORKeyStream(p, p)
}

// Close frees the file. It does nothing for nil.
func (t *TempFile) Close() {
	if t != nil {
		_, _ = t.file.Close(), os.Remove(t.file.Name()) // nothing depends on it
	}
}
