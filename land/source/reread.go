package source

import (
	"bufio"
	"cmp"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"

	"github.com/landfall/landfall/internal/data/handover"
	"github.com/landfall/landfall/internal/data/infer"
	"github.com/landfall/landfall/typemap"
)

var errChanged = errors.New("the file changed while it was read: a load that infers its columns reads it again at the batch's end, " +
	"so leave it alone until then, or give it to source.Read, which keeps a copy")

// rereading is the second pass over a whole file. It implements [infer.Source].
type rereading struct {
	opts *Options
	// original is nil if the batch has a copy.
	original *original
}

func (r rereading) Like(other infer.Source) bool {
	model, ok := other.(rereading)
	return ok && r.original == model.original && r.opts.like(model.opts)
}

func (r rereading) ReadAgain(name string, copied *io.SectionReader, yield func(typemap.Row, error) bool) {
	opts, out := r.opts.renamed(name), handover.OutputOf(yield)
	if r.original == nil {
		yieldFatal(yield, name, sendRows(copied, nil, opts, out))
		return
	}
	yieldFatal(yield, name, r.original.sendAgain(opts, out))
}

// original is a file that is opened again. Its size and time do not show that it is then the same: a
// program may write page after page to one name, faster than the clock of its file system.
type original struct {
	reopen func() (fs.File, error)
	first  fs.FileInfo
	// sums has a checksum of each stretch, as it was first read.
	sums []uint32
}

const stretchBytes = 256 << 10

func (o *original) sendAgain(opts *Options, out handover.Output) error {
	file, err := o.reopen()
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }() // every read has been checked
	if err := checkUnchanged(file, o.first); err != nil {
		return err
	}
	content, err := o.content(file, opts)
	if err != nil {
		return err
	}
	return cmp.Or(sendRows(content, nil, opts, out), checkUnchanged(file, o.first))
}

func checkUnchanged(file fs.File, first fs.FileInfo) error {
	now, err := file.Stat()
	if err == nil && (now.Size() != first.Size() || !now.ModTime().Equal(first.ModTime())) {
		return errChanged
	}
	return err
}

// content returns a reader that gives no byte which differs from an earlier reading.
func (o *original) content(file fs.File, opts *Options) (io.Reader, error) {
	checked := &checkedReader{original: o, file: bufio.NewReaderSize(file, stretchBytes)}
	if _, seeks := file.(randomAccess); !seeks || opts.format() != Parquet {
		return checked, nil
	}
	_, err := io.Copy(io.Discard, checked) // Parquet is not read in order
	return file, err
}

// checkedReader notes the checksums of its original, or compares those that are noted.
type checkedReader struct {
	*original
	file *bufio.Reader
	// stretches have been checked, and unread bytes of the last have yet to be given out.
	stretches, unread int
}

func (r *checkedReader) Read(p []byte) (int, error) {
	if r.unread == 0 {
		if err := r.checkStretch(); err != nil {
			return 0, err
		}
	}
	n, err := r.file.Read(p[:min(len(p), r.unread)])
	r.unread -= n
	return n, err
}

func (r *checkedReader) checkStretch() error {
	stretch, err := r.file.Peek(stretchBytes)
	if len(stretch) == 0 || err != nil && err != io.EOF {
		return err
	}
	sum := crc32.ChecksumIEEE(stretch)
	if r.stretches == len(r.sums) {
		r.sums = append(r.sums, sum)
	}
	if r.sums[r.stretches] != sum {
		return errChanged
	}
	r.stretches++
	r.unread = len(stretch)
	return nil
}
