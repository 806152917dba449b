package pipeline

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/landfall/landfall/internal/data/rules"
	"github.com/landfall/landfall/internal/engine/intake"
	"github.com/landfall/landfall/internal/ledger"
	"github.com/landfall/landfall/internal/message/wayout"
	"github.com/landfall/landfall/typemap"
)

// Correction is what a load of corrected rejects knows of them.
type Correction struct {
	Rejects []Reject
	// Head is the one under which they were read.
	Head ledger.Head
	// CorrectedKeys has, by key, the Order of the newest reject that has been corrected before. The empty key stands for any.
	CorrectedKeys map[string]int
	// DeletesLeaveNoTrace is true if such a correction may have removed its key, and left no tombstone.
	DeletesLeaveNoTrace bool
}

// Reject is a bad row, as the reject table holds it.
type Reject struct {
	ID, LoadID            string
	Position              int64
	Column, Code, Message string
	Source                string
	// Edited is the caller's copy of Source.
	Edited string
	// Values has the members of Source if it spells the row's values, and is otherwise nil.
	Values map[string]*string
	// Key is empty if the row's right key is not known.
	Key string
	// Order is its place among the table's rejects, oldest first.
	Order int
	// Format1 is true if its fingerprint is of the kind that differs from file to file.
	Format1 bool
	// Rewritten and Removed put its key among the [intake.Doubts].
	Rewritten, Removed bool
}

func (r *Reject) String() string { return fmt.Sprintf("row %d of load %s", r.Position, r.LoadID) }

// idsByLoad is as [ledger.Detail.Corrects].
func (c *Correction) idsByLoad() map[string][]string {
	ids := map[string][]string{}
	for _, reject := range c.Rejects {
		ids[reject.LoadID] = append(ids[reject.LoadID], reject.ID)
	}
	return ids
}

// checkHead refuses a load that begins after a commit which the rejects' aftermath lacks. It is nil for a load that is no correction.
func (c *Correction) checkHead(head ledger.Head, commutes bool) error {
	if c == nil || max(head.Barrier, head.LastRemoval()) <= c.Head.Seq && (commutes || head.Loads == c.Head.Loads) {
		return nil
	}
	return ledger.Conflict("the table has changed since the rejects were looked up: call again")
}

// pairing gives each corrected row its reject: one of its key, or else the next of those that have none.
type pairing struct {
	*Correction
	// open has the rejects that have no row yet, by key.
	open map[string][]*Reject
	// paired has the last reject of each key that has been given a row, and alike the first reject of each distinct row.
	paired map[string]*Reject
	alike  map[[sha256.Size]byte]*Reject
	hashes map[string]bool
	rows   int
}

// newPairing returns nil for a load that is no correction.
func newPairing(c *Correction) *pairing {
	if c == nil {
		return nil
	}
	p := &pairing{
		Correction: c, open: map[string][]*Reject{}, paired: map[string]*Reject{},
		alike: map[[sha256.Size]byte]*Reject{}, hashes: hashesIn(c.Rejects),
	}
	for i := range c.Rejects {
		reject := &c.Rejects[i]
		p.open[reject.Key] = append(p.open[reject.Key], reject)
	}
	return p
}

// take returns a bad row's error for an incoming row that cannot stand for a reject.
func (p *pairing) take(job Job, plan *rules.Plan, incoming typemap.Row) error {
	p.rows++
	landing, err := plan.Apply(nil, incoming)
	if err != nil || p.rows > len(p.Rejects) { // the count is refused at the end
		return err
	}
	row := correctedRow{plan: plan, incoming: incoming, landing: landing}
	if err := row.checkHashes(p.hashes); err != nil {
		return err
	}
	keyed := job.Opts.Upkeep.KeyedAs(job.Head.Definition)
	key := keyed.KeyText(landing).Text()
	if key == "" && len(p.open[""]) == 0 {
		return row.checkKey(job.Opts.Layout.Key)
	}
	reject, err := p.rejectOf(key, job.Opts.Redact != nil)
	if err == nil {
		p.notePair(key, reject)
		err = p.checkRepeat(reject, landing, job.Opts.Layout.Hashed)
	}
	if err != nil {
		return &typemap.RowError{Code: typemap.CodeValue, Values: landing, Err: err}
	}
	return row.checkAgainst(reject)
}

// notePair keeps a key's last reject, as its last row wins. Rows with no key all land, so there any removal counts.
func (p *pairing) notePair(key string, reject *Reject) {
	if earlier := p.paired[key]; key != "" || earlier == nil || !earlier.Removed {
		p.paired[key] = reject
	}
}

// rejectOf takes a reject from the open ones. A Redact may have changed the stored keys.
func (p *pairing) rejectOf(key string, redacted bool) (*Reject, error) {
	from := key
	if len(p.open[from]) == 0 {
		from = ""
	}
	if len(p.open[from]) == 0 && redacted && p.paired[key] == nil {
		from = slices.Min(slices.Collect(maps.Keys(p.open)))
	}
	rejects := p.open[from]
	if len(rejects) == 0 {
		return nil, fmt.Errorf("no reject that still lacks a row has its key: give each reject a row of its own key, "+
			"and for rows of other keys, %s", wayout.UseBackfill)
	}
	p.open[from] = rejects[1:]
	if len(rejects) == 1 {
		delete(p.open, from)
	}
	return rejects[0], nil
}

// checkRepeat refuses one row that is given for two rejects, unless those could well be of identical rows.
func (p *pairing) checkRepeat(reject *Reject, row typemap.Row, hashed bool) error {
	var text []byte
	for _, v := range row {
		text = fmt.Appendf(text, "%t%q", v.IsNull(), v)
	}
	digest := sha256.Sum256(text)
	first := p.alike[digest]
	if first == nil {
		p.alike[digest] = reject
		return nil
	}
	// Fingerprints tell a row that was read again from one that is only like it, but not across spellings, or the files of format 1.
	mayBeOneRow := first.LoadID != reject.LoadID && (first.Source != reject.Source || first.Format1 || reject.Format1)
	switch {
	case hashed && mayBeOneRow:
		return fmt.Errorf("it is also the row for %s, so two loads have read one row: leave out one of its rejects", first)
	case first.Key != "" && first.Key == reject.Key, differOnlyInFault(first, reject):
		return nil
	}
	return fmt.Errorf("it is also the row for %s, which was another row: give each reject its own", first)
}

// differOnlyInFault reports whether two rejects have the same text, but for one field that their messages show to be the bad one.
func differOnlyInFault(a, b *Reject) bool {
	x, y := a.Source, b.Source
	for x != "" && y != "" && x[0] == y[0] {
		x, y = x[1:], y[1:]
	}
	for x != "" && y != "" && x[len(x)-1] == y[len(y)-1] {
		x, y = x[:len(x)-1], y[:len(y)-1]
	}
	return x == y || a.Column == b.Column && a.Message != b.Message && !strings.ContainsAny(x+y, ",;|\t")
}

// doubts is for the notes of a load whose rows have all been taken.
func (p *pairing) doubts() (doubts intake.Doubts) {
	if p == nil {
		return doubts
	}
	for _, key := range slices.Sorted(maps.Keys(p.paired)) {
		reject := p.paired[key]
		newerIsCorrected := max(p.CorrectedKeys[key], p.CorrectedKeys[""]) > reject.Order
		if reject.Rewritten || newerIsCorrected {
			doubts.Rewritten = append(doubts.Rewritten, key)
		}
		if reject.Removed || newerIsCorrected && p.DeletesLeaveNoTrace {
			doubts.Removed = append(doubts.Removed, key)
		}
	}
	return doubts
}

// checkCount is nil for a load that is no correction.
func (c *Correction) checkCount(rows int64) error {
	if c != nil && rows != int64(len(c.Rejects)) {
		return fmt.Errorf("there are %d rows for %d rejects: give one for each", rows, len(c.Rejects))
	}
	return nil
}
