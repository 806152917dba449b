package merge

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/landfall/landfall/internal/data/summary"
	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/internal/tabledef"
	"github.com/landfall/landfall/typemap"
)

// History keeps every version of each key, with the interval in which it was
// current: a slowly changing dimension of type 2. An interval runs from the
// row's own version up to, and without, that of the key's next row or delete.
// A late version is spliced into its place.
type History struct {
	// Key names the columns that identify an entity.
	Key []string
	// Version names the column that orders a key's rows, and bounds their intervals.
	// Of two rows with one version the stored one stays, or in a batch the later.
	Version string
	// Deleted names a bool column that is true to close the key's interval. The
	// column is not stored, and a delete needs only its key and version. A row with
	// the version of a delete gets an empty interval.
	Deleted string
	// Track names the columns whose change opens an interval. A version that repeats its predecessor in all
	// of them is not kept, and the column _last_repeat of the row that it repeats has the highest such version.
	// A change that comes late, from before that one, needs the key's later versions in its batch: see
	// [ErrLateVersion]. By default every version is kept.
	Track []string
	// ValidFrom, ValidTo and IsCurrent name the added columns. They default to
	// _valid_from, _valid_to and _is_current. An open interval ends in NULL.
	ValidFrom, ValidTo, IsCurrent string
}

type historyKeeper struct {
	*Builder
	tracked            typemap.Schema
	validTo, isCurrent typemap.Column
	// lastRepeat holds one column if the target has, or has had, Track.
	lastRepeat typemap.Schema
}

func (m History) configure(b *Builder) (strategy, error) {
	if len(m.Key) == 0 || m.Version == "" {
		return nil, errors.New("history: name a key and a version")
	}
	h := historyKeeper{Builder: b}
	var keyErr, versionErr, flagErr, trackErr error
	b.key, keyErr = b.columns("key", m.Key, comparableKinds()...)
	b.version, versionErr = b.optionalColumn("version", m.Version, comparableKinds()...)
	b.hardDelete, flagErr = b.optionalColumn("delete", m.Deleted, typemap.Bool)
	h.tracked, trackErr = b.lookUp("track", m.Track)
	if err := errors.Join(keyErr, versionErr, flagErr, trackErr, b.refusePartial()); err != nil {
		return nil, err
	}
	if len(union(b.key, b.version, b.hardDelete, h.tracked)) < len(b.key)+1+len(b.hardDelete)+len(h.tracked) {
		return nil, errors.New("history: a column can be only one of key, version, delete flag and tracked")
	}
	validFrom := typemap.Column{Name: cmp.Or(m.ValidFrom, "_valid_from"), Type: b.version[0].Type}
	h.validTo = typemap.Column{Name: cmp.Or(m.ValidTo, "_valid_to"), Type: b.version[0].Type}
	h.isCurrent = column(cmp.Or(m.IsCurrent, "_is_current"), typemap.Bool)
	b.added = []addition{
		{validFrom, func(scope) string { return b.ref(staged, b.version[0]) }},
		{h.validTo, func(scope) string { return "_s._lf_to" }},
		{h.isCurrent, func(scope) string { return "_s._lf_to IS NULL" }},
	}
	if h.tracked != nil || b.state.HasLastRepeat {
		h.lastRepeat = typemap.Schema{{Name: lastRepeatColumn, Type: b.version[0].Type}}
		b.added = append(b.added, addition{h.lastRepeat[0], func(scope) string { return "_s._lf_last_repeat" }})
	}
	b.stored, b.bounded = without(b.stored, b.hardDelete), leadingOrdered(b.key)
	return h, checkReserved(typemap.Schema{validFrom, h.validTo, h.isCurrent})
}

func (h historyKeeper) describe() traits {
	return traits{
		key: h.key, unique: union(h.key, h.version), compared: h.tracked,
		keepsVersions: true, incremental: true, idempotent: true, commutes: h.tracked == nil && !h.spec.PerLoad.Repair,
		allowsBackfill: true, allowsRepair: true,
	}
}

func (historyKeeper) checkBatch(*summary.Summary) error { return nil }

func (historyKeeper) removals(scope) removals { return removals{} }

func (h historyKeeper) define() tabledef.Definition {
	d := tabledef.Definition{Mode: "history", ValidTo: strings.ToLower(h.validTo.Name), IsCurrent: strings.ToLower(h.isCurrent.Name)}
	if h.tracked != nil {
		d.Track = sortedNames(h.tracked)
	}
	return d
}

// event is one branch of the events of the batch's keys: each field is an expression.
type event struct {
	isDelete, position, was, partition string
	tracked                            func(typemap.Column) string
	// These are empty but for a stored row: see [historyKeeper.repeatsOfStored].
	lastRepeat, unsent string
}

func (h historyKeeper) selectEvents(alias string, e event) string {
	selected := []string{
		h.refs(alias, union(h.key, h.version)),
		e.isDelete + " AS _lf_delete", e.position + " AS _lf_position", e.was + " AS _lf_was",
		sqltext.When(h.prunes(), e.partition+" AS _lf_home"),
	}
	if h.lastRepeat != nil {
		selected = append(selected, cmp.Or(e.lastRepeat, "NULL")+" AS _lf_was_repeat", cmp.Or(e.unsent, "NULL")+" AS _lf_unsent")
	}
	for i, c := range h.tracked {
		selected = append(selected, fmt.Sprintf("%s AS _lf_tracked_%d", e.tracked(c), i))
	}
	return "SELECT " + sqltext.List(selected...)
}

// events lists the stored rows, staged rows and tombstones of the batch's keys.
// Only a staged one has a position.
func (h historyKeeper) events(s scope) string {
	storedEvent := event{isDelete: "FALSE", position: "NULL", was: h.ref(stored, h.validTo), tracked: func(c typemap.Column) string {
		return h.sql.Equatable(h.ref(stored, c), c.Type)
	}}
	stagedEvent := event{
		isDelete: cmp.Or(h.isSet(staged, h.hardDelete), "FALSE"), position: h.position(), was: "NULL", partition: "NULL",
		tracked: func(c typemap.Column) string { return h.sql.Equatable(h.typed(c, h.ref(staged, c)), c.Type) },
	}
	deleteEvent := event{isDelete: "TRUE", position: "NULL", was: "NULL", partition: "NULL", tracked: func(typemap.Column) string { return "NULL" }}
	if h.prunes() {
		storedEvent.partition = h.ref(stored, h.partition[0])
	}
	if h.watchesMoves() {
		stagedEvent.partition = h.ref(staged, h.partition[0])
	}
	storedEvent, joinResent := h.repeatsOfStored(s, storedEvent)

	keys := sqltext.Subquery("SELECT DISTINCT "+h.refs(staged, h.key)+" "+h.fromStaging(s), staged)
	storedRows := sqltext.Lines(
		h.selectEvents(stored, storedEvent),
		h.fromTarget(s, s.partitions),
		"JOIN "+keys+" ON "+h.equal(stored, h.key),
		joinResent,
		sqltext.Clause("WHERE", h.targetFilter(s)))
	stagedRows := sqltext.Lines(h.selectEvents(staged, stagedEvent), h.fromStaging(s))
	tombstones := sqltext.Lines(
		h.selectEvents(tombstone, deleteEvent),
		"FROM "+h.table(h.tombstoneTable())+" AS "+tombstone,
		"JOIN "+keys+" ON "+h.equal(tombstone, h.key))
	return sqltext.Join([]string{storedRows, stagedRows, sqltext.When(h.consultsTombstones(s), tombstones)}, "\nUNION ALL\n")
}

// timeline selects each distinct event with _lf_rows, the staged rows that it
// stands for, _lf_repeats, true if it is not worth keeping, and _lf_to, the end of
// its interval.
func (h historyKeeper) timeline(s scope) string {
	key, version := h.idents(h.key), h.ident(h.version[0])
	alike := "PARTITION BY " + sqltext.List(key, version, "_lf_delete")
	ofRepair, trackedPrefix := []string(nil), "_lf_tracked_"
	if h.spec.PerLoad.Repair { // a stored version is then compared by the values that it is about to get
		ofRepair, trackedPrefix = []string{"MAX(_lf_position) OVER (" + alike + ") AS _lf_last"}, "_lf_repaired_"
		for i := range h.tracked {
			ofRepair = append(ofRepair,
				fmt.Sprintf("FIRST_VALUE(_lf_tracked_%[1]d) OVER (%[2]s ORDER BY _lf_position DESC NULLS LAST) AS _lf_repaired_%[1]d", i, alike))
		}
	}
	distinct := sqltext.Lines(
		"SELECT "+sqltext.List("*", "COUNT(_lf_position) OVER ("+alike+") AS _lf_rows", sqltext.List(ofRepair...)),
		"FROM "+sqltext.Subquery(h.events(s), "_lf_events"),
		"QUALIFY ROW_NUMBER() OVER ("+alike+" ORDER BY _lf_position IS NULL DESC, _lf_position DESC) = 1")
	inOrder := func(partition string) string {
		return " OVER (PARTITION BY " + partition + " ORDER BY " + version + ", _lf_delete)"
	}
	repeats := "FALSE"
	if h.tracked != nil {
		repeats = "_lf_position IS NOT NULL AND NOT _lf_delete AND NOT COALESCE(LAG(_lf_delete)" + inOrder(key) + ", TRUE)"
		for i := range h.tracked {
			repeats += fmt.Sprintf("\n  AND %[1]s%[2]d IS NOT DISTINCT FROM LAG(%[1]s%[2]d)%[3]s", trackedPrefix, i, inOrder(key))
		}
	}
	marked := sqltext.Lines("SELECT *, ("+repeats+") AS _lf_repeats", "FROM "+sqltext.Subquery(distinct, "_lf_distinct"))
	ended := sqltext.Lines("SELECT *, LEAD("+version+")"+inOrder(key+", _lf_repeats")+" AS _lf_to", "FROM "+sqltext.Subquery(marked, "_lf_marked"))
	return h.withLastRepeats(ended)
}

// The verdicts on the timeline.
const (
	isStoredVersion = "_s._lf_position IS NULL AND NOT _s._lf_delete"
	isNewVersion    = "_s._lf_position IS NOT NULL AND NOT _s._lf_delete AND NOT _s._lf_repeats"
	isNewDelete     = "_s._lf_position IS NOT NULL AND _s._lf_delete"
	endsElsewhere   = isStoredVersion + " AND _s._lf_to IS DISTINCT FROM _s._lf_was"
)

// isRepaired is true for a stored version that a repair's batch has too.
func (h historyKeeper) isRepaired() string {
	return sqltext.When(h.spec.PerLoad.Repair, isStoredVersion+" AND _s._lf_last IS NOT NULL")
}

func (h historyKeeper) classify(s scope) string {
	return h.verdicts(s, verdictColumns{
		action: caseOf([]branch{
			{h.moves(), moved}, {h.losesRepeats(), late},
			{isNewVersion, inserted}, {isNewDelete, tombstoned}, {h.isRepaired(), updated},
			{endsElsewhere, closed}, {h.repeatsElsewhere(), closed},
		}, duplicate),
		rows: "_s._lf_rows", tombstone: isNewDelete, found: isStoredVersion, partition: "_s._lf_home",
	}, "FROM "+sqltext.Subquery(h.timeline(s), staged))
}

// moves is true for a version that is not in the same partition as all the others of its key.
func (h historyKeeper) moves() string {
	if !h.watchesMoves() {
		return ""
	}
	home := "CASE WHEN NOT _s._lf_delete THEN " + h.truncated("_s._lf_home") + " END"
	return fmt.Sprintf("NOT _s._lf_delete AND %[1]s IS DISTINCT FROM MAX(%[1]s) OVER (PARTITION BY %s)", home, h.refs(staged, h.key))
}

func (h historyKeeper) identity() typemap.Schema { return union(h.key, h.version) }

func (h historyKeeper) written(s scope, columns typemap.Schema) string {
	return sqltext.Lines(
		"SELECT "+sqltext.List(h.refs(staged, h.identity()), h.refs("_lf_batch", columns)),
		"FROM "+sqltext.Subquery(h.timeline(s), staged),
		"JOIN "+h.batchRow(s),
		"WHERE "+sqltext.Join([]string{isNewVersion, h.isRepaired()}, " OR "))
}

// batchRow joins an event to the staged row that gives its content.
func (h historyKeeper) batchRow(s scope) string {
	position := "_s._lf_position"
	if h.spec.PerLoad.Repair {
		position = "_s._lf_last"
	}
	return h.table(s.Staging) + " AS _lf_batch ON _lf_batch." + h.sql.Ident(positionColumn) + " = " + position
}

func (h historyKeeper) apply(s scope, t *tally) []Statement {
	identity := h.identity()
	content := sqltext.Each(without(h.stored, identity), func(c typemap.Column) string { return h.typed(c, h.ref("_lf_batch", c)) + " AS " + h.ident(c) })
	wanted, repairs := "("+isNewVersion+") OR ("+endsElsewhere+")", []string(nil)
	if h.spec.PerLoad.Repair {
		wanted, content = wanted+" OR ("+h.isRepaired()+")", append(content, "_s._lf_last")
		repairs = sqltext.Each(without(h.stored, identity), func(c typemap.Column) string {
			return fmt.Sprintf("%s = CASE WHEN _s._lf_last IS NULL THEN %s ELSE %s END", h.ident(c), h.ref(stored, c), h.ref(staged, c))
		})
	}
	stamps := h.restamp(s)
	if h.lastRepeat != nil {
		wanted, content = wanted+" OR ("+h.repeatsElsewhere()+")", append(content, "_s._lf_last_repeat")
		stamps = h.assignLastRepeat(s)
	}
	source := sqltext.Lines(
		"SELECT "+sqltext.List(h.refs(staged, identity), "_s._lf_to", sqltext.List(content...)),
		"FROM "+sqltext.Subquery(h.timeline(s), staged),
		"LEFT JOIN "+h.batchRow(s),
		"WHERE "+wanted)
	columns, values := h.insertion(s, func(c typemap.Column) string { return h.ref(staged, c) })
	sql := sqltext.Lines(
		"MERGE INTO "+h.target()+" AS "+stored,
		"USING "+sqltext.Subquery(source, staged),
		"ON "+h.equal(stored, identity),
		sqltext.Clause("  AND", h.targetFilter(s)),
		"WHEN MATCHED THEN",
		"  UPDATE SET "+sqltext.List(h.ident(h.validTo)+" = _s._lf_to", h.ident(h.isCurrent)+" = (_s._lf_to IS NULL)", sqltext.List(repairs...), stamps),
		"WHEN NOT MATCHED THEN",
		"  INSERT ("+columns+")",
		"  VALUES ("+values+")")
	return append(t.assert(StepApply, sql, (*tally).changed), h.writeTombstones(s, t)...)
}

// writeTombstones keeps every delete, as a version may yet arrive whose interval it ends.
func (h historyKeeper) writeTombstones(s scope, t *tally) []Statement {
	if !h.recordsDeletes(s.Summary) {
		return nil
	}
	identity, tombstones := h.identity(), h.table(h.tombstoneTable())
	at, now := h.deletedAt(s)
	sql := sqltext.Lines(
		"INSERT INTO "+tombstones+" ("+sqltext.List(h.idents(identity), at)+")",
		"SELECT DISTINCT "+sqltext.List(h.refs(staged, identity), now),
		h.fromStaging(s),
		"LEFT JOIN "+tombstones+" AS "+tombstone+" ON "+h.equal(tombstone, identity),
		"WHERE "+sqltext.And(h.isSet(staged, h.hardDelete), h.ref(tombstone, h.version[0])+" IS NULL"))
	return t.assert(StepTombstones, sql, func(t *tally) int64 { return t.tombstones })
}
