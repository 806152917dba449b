package merge

import (
	"errors"
	"fmt"

	"github.com/landfall/landfall/internal/data/summary"
	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/typemap"
)

// action is the verdict on a key's winning row.
type action string

const (
	inserted   action = "insert"
	updated    action = "update"
	deleted    action = "delete"
	tombstoned action = "tombstone" // a delete of a key that the target lacks
	duplicate  action = "duplicate"
	stale      action = "stale"
	closed     action = "close" // a stored version whose interval changes
	// These refuse the batch.
	late      action = "late"     // a stored version that would lose its repeats
	moved     action = "moved"    // a key in two partitions, where none is to move
	undeletes action = "undelete" // a new key that may have been deleted
)

type branch struct {
	condition string // empty to leave the branch out
	action    action
}

func caseOf(branches []branch, otherwise action) string {
	whens := sqltext.Each(branches, func(b branch) string {
		return sqltext.When(b.condition != "", fmt.Sprintf("  WHEN %s THEN '%s'", b.condition, b.action))
	})
	return sqltext.Lines("CASE", sqltext.Lines(whens...), fmt.Sprintf("  ELSE '%s'", otherwise), "END")
}

// verdictColumns are the expressions that a mode gives for each verdict.
type verdictColumns struct {
	action    string
	rows      string // how many staged rows the verdict stands for
	tombstone string // true if it changes the tombstone table
	deletes   string // true for a hard delete
	found     string // true if there is a stored row
	partition string // that row's partition value
	rising    string // the staged value of the rising column
}

const storedRowFound = "_t._lf_found IS NOT NULL"

// verdicts selects from a join of the staged rows to the stored ones.
func (b *Builder) verdicts(s scope, c verdictColumns, from string) string {
	selected := []string{
		c.action + " AS _lf_action",
		c.rows + " AS _lf_rows",
		c.tombstone + " AS _lf_buries",
	}
	if b.prunes() {
		selected = append(selected, c.found+" AS _lf_found", c.partition+" AS _lf_home")
	}
	if b.locates(s.Summary) {
		// Where partitions never change, only a delete may not know its own.
		onlyDeletes := b.spec.Partition.Pruning == Immutable && s.Summary != nil
		selected = append(selected, sqltext.And("_t._lf_found IS NULL", sqltext.When(onlyDeletes, c.deletes))+" AS _lf_missing")
		for i, key := range b.bounded {
			selected = append(selected, fmt.Sprintf("%s AS _lf_key_%d", b.ref(staged, key), i))
		}
	}
	if len(b.watched(s)) > 0 {
		selected = append(selected, c.rising+" AS _lf_rising")
	}
	return sqltext.Lines("SELECT", sqltext.Indent(sqltext.Join(selected, ",\n")), from)
}

// classifyQuery sums the verdicts by action and by the partition where the key
// was found. A tally reads its columns in this order.
func (b *Builder) classifyQuery(s scope) Query {
	s.beforeAlter = true
	q := Query{Step: StepClassify}
	var selected, groups []string
	add := func(expr string, t typemap.Type) {
		selected, q.Columns = append(selected, expr), append(q.Columns, t)
	}
	group := func(expr string, kind typemap.Kind) {
		add(expr, typemap.Type{Kind: kind})
		groups = append(groups, expr)
	}
	group("_lf_action", typemap.String)
	group("_lf_buries", typemap.Bool)
	add("COUNT(*)", typemap.Type{Kind: typemap.Int64})
	add("SUM(_lf_rows)", typemap.Type{Kind: typemap.Int64})
	if b.prunes() {
		group("_lf_found", typemap.Bool)
		add("MIN(_lf_home)", b.partition[0].Type)
		add("MAX(_lf_home)", b.partition[0].Type)
		groups = append(groups, b.truncated("_lf_home"))
	}
	if b.locates(s.Summary) {
		group("_lf_missing", typemap.Bool)
		for i, key := range b.bounded {
			add(fmt.Sprintf("MIN(CASE WHEN _lf_missing THEN _lf_key_%d END)", i), key.Type)
			add(fmt.Sprintf("MAX(CASE WHEN _lf_missing THEN _lf_key_%d END)", i), key.Type)
		}
	}
	for _, column := range b.watched(s) {
		add("MAX(_lf_rising)", column.Type)
		add(b.sightings(s), typemap.Type{Kind: typemap.Int64})
	}
	if b.countsTombstones(s) {
		add("(SELECT COUNT(*) FROM "+b.table(b.tombstoneTable())+")", typemap.Type{Kind: typemap.Int64})
	}
	q.SQL = sqltext.Lines("SELECT "+sqltext.List(selected...), "FROM "+sqltext.Subquery(b.strategy.classify(s), "_lf_verdicts"), "GROUP BY "+sqltext.List(groups...))
	return q
}

// tally is the answer to a classifyQuery.
type tally struct {
	actions    map[action]int64
	rows       int64
	tombstones int64 // the rows that staged keys write to the tombstone table, or remove from it
	removed    int64
	marks      int64              // the keys that a snapshot marks
	childRows  []int64            // what each childChange affects
	storedIn   summary.Partitions // where the found keys live
	missing    bool               // some keys may live elsewhere
	// missingKeys counts those keys, and missingBounds is their range.
	missingKeys   int64
	missingBounds []summary.Bound
	locatedIn     summary.Partitions // where a search in the same query found keys
	// written is the highest value that the batch stores in the rising column, and sightedBy has the verdicts with any sightings.
	written   typemap.Value
	sightedBy []action
	// storedTombstones is how many there were before the batch, if the query counted them.
	storedTombstones int64
}

func (b *Builder) readTally(rows []typemap.Row, s scope) *tally {
	t := &tally{actions: map[action]int64{}}
	for _, c := range b.bounded {
		t.missingBounds = append(t.missingBounds, summary.Bound{Column: c})
	}
	for _, row := range rows {
		if last := len(row) - 1; b.countsTombstones(s) {
			t.storedTombstones, row = max(t.storedTombstones, row[last].Int64()), row[:last]
		}
		if action(row[0].Text()) == located {
			b.addStoredIn(&t.locatedIn, row[5], row[6])
			continue
		}
		verdicts := row[2].Int64()
		t.actions[action(row[0].Text())] += verdicts
		t.actions[duplicate] += row[3].Int64()
		if action(row[0].Text()) != closed { // the other verdicts each stand for one of those rows
			t.actions[duplicate] -= verdicts
		}
		t.rows += row[3].Int64()
		if len(b.watched(s)) > 0 {
			b.addWritten(t, action(row[0].Text()), row)
		}
		if row[1].Bool() {
			t.tombstones += verdicts
		}
		if b.prunes() && row[4].Bool() {
			b.addStoredIn(&t.storedIn, row[5], row[6])
		}
		if b.locates(s.Summary) && row[7].Bool() {
			t.missing, t.missingKeys = true, t.missingKeys+verdicts
			for i := range t.missingBounds {
				t.missingBounds[i].Add(row[8+2*i])
				t.missingBounds[i].Add(row[9+2*i])
			}
		}
	}
	return t
}

// addStoredIn takes a group's extremes rather than its name, so that the set is
// right however the warehouse drew the groups.
func (b *Builder) addStoredIn(set *summary.Partitions, low, high typemap.Value) {
	if low.IsNull() {
		set.Null = true
		return
	}
	set.AddRange(b.unit(), low, high)
}

// ErrDuplicateKeys reports a target that holds one of the batch's keys twice,
// which only a writer other than Landfall can cause.
var ErrDuplicateKeys = errors.New("the target, or its tombstone table, holds a key more than once")

func (t *tally) check(stagedRows int64) error {
	switch {
	case t.actions[moved] > 0:
		return fmt.Errorf("%w: use merge.Search, and run a preflight, as earlier loads may have doubled keys", ErrKeyMoved)
	case t.actions[late] > 0:
		return errLateVersions(t.actions[late])
	case t.actions[undeletes] > 0:
		return errMayUndoDelete(t.actions[undeletes])
	case t.rows > stagedRows:
		return fmt.Errorf("%w: %d staged rows matched %d times; remove the extra rows", ErrDuplicateKeys, stagedRows, t.rows)
	case t.rows < stagedRows:
		return fmt.Errorf("the staging table holds %d of the batch's %d rows", t.rows, stagedRows)
	}
	return nil
}

// changed is how many rows of the target the batch inserts, updates or deletes.
func (t *tally) changed() int64 {
	return t.actions[inserted] + t.actions[updated] + t.actions[deleted] + t.actions[closed]
}

// assert returns a statement that must affect the tallied rows, or none if
// there are none. With a nil tally the statement is not asserted.
func (t *tally) assert(step, sql string, affects func(*tally) int64) []Statement {
	switch {
	case t == nil:
		return []Statement{{Step: step, SQL: sql}}
	case affects(t) == 0:
		return nil
	}
	return []Statement{{Step: step, SQL: sql, Asserted: true, Affects: affects(t)}}
}

func (t *tally) counts() Counts {
	return Counts{
		Read: t.rows, Inserted: t.actions[inserted], Updated: t.actions[updated],
		Deleted: t.actions[deleted] + t.actions[tombstoned], Duplicate: t.actions[duplicate], Stale: t.actions[stale],
		Removed: t.removed,
	}
}
