package merge

import (
	"errors"
	"fmt"

	"github.com/landfall/landfall/internal/sql/sqltext"
)

// A history with Track drops each version that repeats its predecessor. If a change then arrives from between the
// two, the dropped version opens an interval after all. So each row remembers the highest version that repeated it.

const lastRepeatColumn = sqltext.LastRepeatColumn

// ErrLateVersion refuses a batch for a [History] with Track, whose intervals would need a version that was not kept.
var ErrLateVersion = errors.New("a late change needs versions that Track did not keep")

func errLateVersions(rows int64) error {
	return fmt.Errorf("%w: it falls before the %s of %d stored rows; load it in one batch with all its key's later versions, "+
		"as by a backfill that runs to the present", ErrLateVersion, lastRepeatColumn, rows)
}

// repeatsOfStored gives a stored row's event its last repeat, and that again as unsent unless the batch has that version.
// It also returns the join that this needs.
func (h historyKeeper) repeatsOfStored(s scope, e event) (_ event, join string) {
	if h.lastRepeat == nil {
		return e, ""
	}
	const resent = "_lf_resent"
	e.lastRepeat = h.ref(stored, h.lastRepeat[0])
	e.unsent = fmt.Sprintf("CASE WHEN %s IS NULL THEN %s END", h.ref(resent, h.version[0]), e.lastRepeat)
	versions := sqltext.Lines(
		"SELECT DISTINCT "+h.refs(staged, h.identity()),
		h.fromStaging(s),
		sqltext.Clause("WHERE", sqltext.Clause("NOT", h.isSet(staged, h.hardDelete))))
	return e, "LEFT JOIN " + sqltext.Subquery(versions, resent) + " ON " +
		sqltext.And(h.equal(resent, h.key), h.ref(resent, h.version[0])+" = "+e.lastRepeat)
}

// withLastRepeats adds _lf_last_repeat to a timeline. A run is an event that is kept, and the repeats that follow it.
func (h historyKeeper) withLastRepeats(timeline string) string {
	if h.lastRepeat == nil {
		return timeline
	}
	key, version := h.idents(h.key), h.ident(h.version[0])
	runs := sqltext.Lines(
		"SELECT *, SUM(CASE WHEN _lf_repeats THEN 0 ELSE 1 END) OVER (",
		"  PARTITION BY "+key+" ORDER BY "+version+", _lf_delete ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) AS _lf_run",
		"FROM "+sqltext.Subquery(timeline, "_lf_ended"))
	return sqltext.Lines(
		"SELECT *, MAX(CASE WHEN _lf_repeats THEN "+version+" ELSE _lf_unsent END) OVER (PARTITION BY "+key+", _lf_run) AS _lf_last_repeat",
		"FROM "+sqltext.Subquery(runs, "_lf_runs"))
}

// losesRepeats is true for a stored row that no longer stands for its last repeat, which the batch does not bring again.
func (h historyKeeper) losesRepeats() string {
	if h.lastRepeat == nil {
		return ""
	}
	changes := sqltext.Join([]string{"_s._lf_to < _s._lf_unsent", h.isRepaired()}, " OR ")
	return "_s._lf_unsent IS NOT NULL AND (" + changes + ")"
}

// repeatsElsewhere is true for a stored row whose last repeat changes.
func (h historyKeeper) repeatsElsewhere() string {
	return sqltext.When(h.lastRepeat != nil, isStoredVersion+" AND _s._lf_last_repeat IS DISTINCT FROM _s._lf_was_repeat")
}

// assignLastRepeat takes the place of [Builder.restamp]. A row that has only been repeated keeps its load ID.
func (h historyKeeper) assignLastRepeat(s scope) string {
	assignment := h.ident(h.lastRepeat[0]) + " = _s._lf_last_repeat"
	if !h.stamped() {
		return assignment
	}
	changes := sqltext.Join([]string{
		"_s._lf_to IS DISTINCT FROM " + h.ref(stored, h.validTo), sqltext.When(h.spec.PerLoad.Repair, "_s._lf_last IS NOT NULL"),
	}, " OR ")
	return fmt.Sprintf("%[1]s, %[2]s = CASE WHEN %[3]s THEN %[4]s ELSE %[5]s.%[2]s END",
		assignment, h.sql.Ident(loadIDColumn), changes, h.sql.String(s.LoadID), stored)
}
