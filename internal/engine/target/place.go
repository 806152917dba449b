package target

import (
	"cmp"
	"context"
	"fmt"

	"github.com/landfall/landfall/internal/engine/call"
	"github.com/landfall/landfall/internal/engine/commit"
	"github.com/landfall/landfall/internal/ledger"
	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/internal/tabledef"
	"github.com/landfall/landfall/land/driver"
)

// A target must have one ledger, as two would share no lock. A place is the schema that
// holds it. The default place is the target's own schema, and is always looked at. Any
// other is named by a line in the target's comment.
//
// Two first loads cannot miss each other. One in the default place creates its ledger and then
// reads the comment; one elsewhere writes the comment and then looks in the default place.

// places is what [Table.CheckPlace] found.
type places struct {
	// OtherPlace is the place that it refused the call for.
	OtherPlace  string
	leftoverSeq int64
	// unused is a ledger in the default place that has never committed, and must not start to.
	unused *commit.Ledger
}

// Place returns the schema of the call's own bookkeeping.
func (t *Table) Place() string { return t.Ledger.Name.Schema }

// SamePlace reports whether two names are of one schema.
func (t *Table) SamePlace(a, b string) bool {
	return sqltext.Syntax{Dialect: t.Opts.Spec.Dialect}.SameName(a, b)
}

// At returns the table as a call with its bookkeeping in another place would see it. Nothing is read.
func (t *Table) At(place string) (*Table, error) {
	opts, err := t.Opts.InPlace(place)
	if err != nil {
		return nil, err
	}
	return New(t.Conn, opts), nil
}

func (t *Table) inDefaultPlace() bool { return t.Place() == t.Name().Schema }

// CheckPlace refuses a call whose ledger is not the one that the target's loads have used, or whose tables are another target's.
func (t *Table) CheckPlace(ctx context.Context) error {
	t.places = places{leftoverSeq: t.leftoverSeq}
	if err := t.checkOwner(); err != nil {
		return err
	}
	if moved := t.Ledger.Head.MovedTo; moved != "" {
		return t.otherPlace(moved)
	}
	if named := t.NamedPlace(); named != "" && !t.namesOwnLedger() {
		if err := t.checkNamedPlace(ctx, named); err != nil {
			return err
		}
	}
	if t.inDefaultPlace() {
		return nil
	}
	return t.checkDefaultPlace(ctx)
}

// OtherLedger returns the table under the ledger that loads have used in place of the call's own, or nil.
// The place may be empty, if that ledger is beside the target or the comment names it.
func (t *Table) OtherLedger(ctx context.Context, place string) (*Table, error) {
	if err := t.CheckPlace(ctx); err != nil && t.OtherPlace == "" {
		return nil, err
	}
	const mostMoves = 16 // a bound, in case damaged ledgers point to each other
	next := cmp.Or(place, t.OtherPlace)
	for range mostMoves {
		if next == "" || t.SamePlace(next, t.Place()) {
			break
		}
		other, err := t.At(next)
		if err == nil {
			err = other.Ledger.Read(ctx)
		}
		switch {
		case err != nil:
			return nil, err
		case !other.Ledger.Exists && next == place:
			return nil, fmt.Errorf("%w: there is no ledger %s", driver.ErrNotFound, other.Ledger.Name)
		case other.Ledger.Exists && other.Ledger.Head.MovedTo == "":
			return other, nil
		}
		next = other.Ledger.Head.MovedTo
	}
	return nil, nil
}

func (t *Table) otherPlace(place string) error {
	t.OtherPlace = place
	spell := func(place string) string {
		if place == t.Name().Schema {
			return "not set (the ledger is beside the table)"
		}
		return fmt.Sprintf("%q", place)
	}
	return tabledef.Changed("Bookkeeping", spell(place), spell(t.Place()))
}

func (t *Table) checkNamedPlace(ctx context.Context, place string) error {
	own := t.Ledger.Head
	if own.Seq == 0 {
		return t.otherPlace(place)
	}
	// The comment is out of date if a move ended before it was rewritten, or if its writer lost a race to this ledger.
	other, err := t.lookIn(ctx, place)
	if err == nil && other.Head.MovedTo == "" && (other.Head.Seq > 0 || !own.Bound()) {
		return t.otherPlace(place)
	}
	return err
}

func (t *Table) checkDefaultPlace(ctx context.Context) error {
	own := t.Ledger.Head
	other, err := t.lookIn(ctx, t.Name().Schema)
	switch {
	case err != nil && own.Bound() && !call.IsTransient(err) && ctx.Err() == nil:
		// The rights of a table that is in use may not reach beyond it.
		t.Conn.Logger.WarnContext(ctx, "cannot look for a second ledger beside the table", "error", err)
	case err != nil:
		return fmt.Errorf("look for a ledger beside the table: %w", err)
	case !other.Exists:
	case other.Head.MovedTo != "":
		if own.Seq == 0 && !t.SamePlace(other.Head.MovedTo, t.Place()) {
			return t.otherPlace(other.Head.MovedTo)
		}
	case own.Bound() && isUnused(other.Head):
	case isUnused(other.Head):
		t.unused = other
		return t.CheckDraftOf(ctx, other)
	case own.Bound() && own.Definition == nil:
		t.leftoverSeq = other.Head.Seq
	case other.Head.Seq > max(own.LeftoverSeq, t.leftoverSeq):
		return t.otherPlace(t.Name().Schema)
	}
	return nil
}

// isUnused reports whether a ledger holds nothing. Its Seq may have moved all the same, by the fence of a call that failed.
func isUnused(head ledger.Head) bool {
	return head.Loads == 0 && !head.Bound() && head.Position().IsZero()
}

// lookIn asks first whether there is a ledger, which on BigQuery takes no job.
func (t *Table) lookIn(ctx context.Context, place string) (*commit.Ledger, error) {
	there, err := t.At(place)
	if err != nil {
		return nil, err
	}
	info, err := t.Conn.Describe(ctx, there.Ledger.Name)
	if err == nil && info != nil {
		err = there.Ledger.Read(ctx)
	}
	return there.Ledger, err
}
