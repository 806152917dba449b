package merge

import (
	"slices"

	"github.com/landfall/landfall/internal/data/summary"
	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/internal/tabledef"
	"github.com/landfall/landfall/typemap"
)

// A restore in place that takes back only updates leaves the count of rows as it was. So an upsert's
// classifying query also finds the highest value that the batch will store in one column, and looks
// for the one that earlier loads stored: see [tabledef.Written].

// risingColumn returns the cursor, or else the leading version, if it is a number or a time that each change stores.
func (u upserter) risingColumn() typemap.Schema {
	rising := filtered(union(u.cursor, u.version[:min(len(u.version), 1)]), func(c typemap.Column) bool {
		kinds := []typemap.Kind{typemap.Int64, typemap.Decimal, typemap.Date, typemap.DateTime, typemap.Timestamp}
		return slices.Contains(kinds, c.Type.Kind) && has(u.updated, c) && !c.Partial
	})
	return rising[:min(len(rising), 1)]
}

// risingValue leaves out a new key that comes flagged. No count says that its row was added, so none would show that a person has purged it.
func (u upserter) risingValue() string {
	value := u.ref(staged, u.traits.rising[0])
	if !u.soft() {
		return value
	}
	return "CASE WHEN " + storedRowFound + " OR NOT " + u.isDelete(staged) + " THEN " + value + " END"
}

// watched returns the rising column, if there is one and the batch asks about it.
func (b *Builder) watched(s scope) typemap.Schema {
	if s.Written == nil {
		return nil
	}
	return b.traits.rising
}

// lastWritten is NULL if there is no value to look for.
func (b *Builder) lastWritten(s scope) typemap.Value {
	if s.Written == nil {
		return typemap.Value{}
	}
	return s.Written.In(b.traits.rising)
}

// sightings counts the target's rows that are as high as the last written value. Where reading the column
// would be billed, it counts the batch's rows at that cursor, which a read from the watermark gives again.
func (b *Builder) sightings(s scope) string {
	last := b.lastWritten(s)
	switch {
	case last.IsNull():
		return "0"
	case !b.sql.BillsBytes():
		return "(" + sqltext.Lines("SELECT COUNT(*)", b.fromTarget(s, nil), "WHERE "+b.ref(stored, b.traits.rising[0])+" >= "+b.sql.Literal(last)) + ")"
	case has(b.cursor, b.traits.rising[0]):
		return "SUM(CASE WHEN _lf_rising = " + b.sql.Literal(last) + " THEN 1 ELSE 0 END)"
	}
	return "0"
}

// addWritten takes the last two columns of a row of the classifying query.
func (b *Builder) addWritten(t *tally, verdict action, row typemap.Row) {
	highest, sightings := row[len(row)-2], row[len(row)-1]
	if verdict == inserted || verdict == updated || verdict == deleted && b.hardDelete == nil {
		t.written = higher(t.written, highest)
	}
	if sightings.Int64() > 0 {
		t.sightedBy = append(t.sightedBy, verdict)
	}
}

func higher(a, b typemap.Value) typemap.Value {
	if a.IsNull() || !b.IsNull() && summary.Compare(a, b) < 0 {
		return b
	}
	return a
}

func (s *survey) MissesWritten() bool {
	switch t := s.tally; {
	case t == nil || t.rows == 0 || s.b.lastWritten(s.scope).IsNull():
		return false
	case s.b.sql.BillsBytes():
		return slices.Contains(t.sightedBy, updated) && !slices.Contains(t.sightedBy, duplicate)
	default:
		return t.sightedBy == nil
	}
}

func (s *survey) Written() tabledef.Written {
	b, t := s.b, s.tally
	if len(b.watched(s.scope)) == 0 || t == nil {
		return tabledef.Written{}
	}
	column, highest := b.traits.rising[0], t.written
	// A stored version only rises, until its row is removed or comes back after a snapshot.
	onlyRises := b.version.Index(column.Name) == 0 && t.tombstones == 0 && (b.hardDelete == nil || t.actions[deleted] == 0)
	if t.removed == 0 && (t.changed() == 0 || onlyRises) {
		highest = higher(highest, b.lastWritten(s.scope))
	}
	if highest.IsNull() {
		return tabledef.Written{}
	}
	return tabledef.Written{Column: column.Name, Highest: highest.String()}
}
