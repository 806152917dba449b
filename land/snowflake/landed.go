package snowflake

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/landfall/landfall/merge"
)

// landedFiles chooses the load for a staged file, from the loads that a table still holds.
//
// A load's ID comes from LIST's checksum, by which ledgers of every format know their files.
// That checksum changes when the same text is put again, so the load's note has a digest of the text too.
type landedFiles struct {
	seqs map[string]int64 // the last of each load ID
	last map[string]fileLoad
}

// fileLoad is a load of one file. Its note is the path's key, a space and the text's digest.
type fileLoad struct {
	id, note string
	seq      int64
}

func newLandedFiles(entries []merge.Entry) landedFiles {
	l := landedFiles{seqs: map[string]int64{}, last: map[string]fileLoad{}}
	undone := map[string]bool{}
	for _, entry := range slices.SortedFunc(slices.Values(entries), func(a, b merge.Entry) int { return cmp.Compare(b.Seq, a.Seq) }) {
		switch key, _, _ := strings.Cut(entry.Note, " "); {
		case entry.Kind == merge.KindReset:
			return l
		case entry.Kind == merge.KindUndo:
			undone[entry.LoadID] = true
		case !undone[entry.LoadID] && (entry.Kind == merge.KindLoad || entry.Kind == merge.KindCheckpoint):
			l.seqs[entry.LoadID] = max(l.seqs[entry.LoadID], entry.Seq)
			if l.last[key].seq == 0 {
				l.last[key] = fileLoad{id: entry.LoadID, note: entry.Note, seq: entry.Seq}
			}
		}
	}
	return l
}

// byChecksum finds the load of a file that is as it was last landed, with no need to read it.
func (l landedFiles) byChecksum(file stagedFile) (_ fileLoad, known bool) {
	id, last := file.loadID(), l.last[file.key()]
	if strings.HasPrefix(last.id, id) {
		return last, true
	}
	return fileLoad{id: id}, l.seqs[id] > last.seq // an entry of format 1 may have no note
}

// byText returns the load of the same text, if that was the last from the file's path, or else a new one.
func (l landedFiles) byText(file stagedFile, digest string) fileLoad {
	load, last := fileLoad{id: file.loadID(), note: file.key() + " " + digest}, l.last[file.key()]
	switch {
	case last.note == load.note:
		return last
	case l.seqs[load.id] > 0: // an earlier text has come back
		load.id += fmt.Sprintf("-%d", last.seq)
	}
	return load
}

func (f stagedFile) loadID() string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q", f.listed, f.checksum))
	return fmt.Sprintf("%.50s-%x", path.Base(f.name), sum[:12])
}

// key stands for the file's path, which may be too long for a note.
func (f stagedFile) key() string {
	place := f.listed
	if !isExternal(place) { // LIST leaves out the stage's database and schema
		place = f.at.stage + " " + place
	}
	sum := sha256.Sum256([]byte(place))
	return fmt.Sprintf("file:%x", sum[:16])
}
