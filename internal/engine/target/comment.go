package target

import (
	"context"
	"slices"
	"strings"

	"github.com/landfall/landfall/internal/engine/call"
	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/internal/sql/upkeep"
)

// ledgerLine starts the line of a target's comment that names a ledger in another schema.
const ledgerLine = "Landfall ledger: "

// lineEnd is what follows the place in the comment. A copy of the table under another name
// keeps the comment, and by this is seen not to be the table that it speaks of.
func (t *Table) lineEnd() string {
	return "." + sqltext.Join([]string{t.Name().Schema, t.Name().Table, "ledger"}, "__")
}

// NamedPlace returns the place that the target's comment names, if it names one.
func (t *Table) NamedPlace() string {
	if t.Info == nil {
		return ""
	}
	end := t.lineEnd()
	for line := range strings.Lines(t.Info.Comment) {
		name, found := strings.CutPrefix(strings.TrimRight(line, "\r\n"), ledgerLine)
		if cut := len(name) - len(end); found && cut > 0 && t.SamePlace(name[cut:], end) {
			return name[:cut]
		}
	}
	return ""
}

func (t *Table) namesOwnLedger() bool {
	if t.inDefaultPlace() {
		return t.NamedPlace() == ""
	}
	return t.SamePlace(t.NamedPlace(), t.Place())
}

// Claim gives the target an identity and has it name this call's ledger, unless it has another.
// That ledger must exist, and the target must have been described since it did.
func (t *Table) Claim(ctx context.Context) error {
	if err := t.CheckPlace(ctx); err != nil {
		return err
	}
	if t.inDefaultPlace() && t.namesOwnLedger() {
		return t.identify(ctx)
	}
	if t.namesOwnLedger() {
		return nil
	}
	if !t.Ledger.Head.Bound() && !t.inDefaultPlace() {
		if err := t.winClaim(ctx); err != nil {
			return err
		}
	}
	if err := t.identify(ctx); err != nil {
		return err
	}
	if err := t.unlessDenied(ctx, t.NameLedger(ctx)); err != nil {
		return err
	}
	return t.CheckPlace(ctx)
}

func (t *Table) winClaim(ctx context.Context) error {
	claim := t.Opts.Upkeep.Claim(t.Place())
	if err := t.Conn.Exec(ctx, claim.Create); err != nil {
		return t.unlessDenied(ctx, err)
	}
	winner, err := t.Conn.Value(ctx, claim.Read)
	if call.UnlessNotFound(err) != nil { // a winner drops it once the comment is written
		return err
	}
	if err == nil && !t.SamePlace(winner.Text(), t.Place()) {
		return t.otherPlace(winner.Text())
	}
	if err := t.Describe(ctx); err != nil {
		return err
	}
	if named := t.NamedPlace(); named != "" && !t.namesOwnLedger() {
		t.dropClaim(ctx)
		return t.otherPlace(named)
	}
	return nil
}

// NameLedger rewrites the line of the target's comment, and keeps the rest.
func (t *Table) NameLedger(ctx context.Context) (err error) {
	if t.Info == nil {
		return nil
	}
	if !t.namesOwnLedger() {
		lines := slices.DeleteFunc(strings.Split(t.Info.Comment, "\n"), func(line string) bool { return strings.HasPrefix(line, ledgerLine) })
		comment := sqltext.Lines(strings.Join(lines, "\n"), sqltext.When(!t.inDefaultPlace(), ledgerLine+t.Place()+t.lineEnd()))
		if err = t.Conn.Exec(ctx, t.Opts.Upkeep.SetComment(comment)); err == nil {
			t.Info.Comment = comment
		}
	}
	if err == nil || !call.IsTransient(err) {
		t.dropClaim(ctx)
	}
	return err
}

// dropClaim reports no error, as a claim that stays does no harm.
func (t *Table) dropClaim(ctx context.Context) {
	claim := t.Opts.Upkeep.Claim(t.Place())
	if info, _ := t.describeOwned(ctx, claim.Name, upkeep.ClaimColumn); info != nil && len(info.Columns) == 1 {
		_ = t.Conn.Exec(ctx, claim.Drop)
	}
}

// unlessDenied lets a load go on that may write the table's rows, and nothing else in its schema.
func (t *Table) unlessDenied(ctx context.Context, err error) error {
	if err == nil || call.IsTransient(err) || ctx.Err() != nil {
		return err
	}
	t.Conn.Logger.WarnContext(ctx, "cannot name the ledger in the table's comment, so a change of Bookkeeping may go unnoticed", "error", err)
	return nil
}
