package load

import (
	"context"
	"fmt"
	"slices"

	"github.com/landfall/landfall/internal/ledger"
	"github.com/landfall/landfall/internal/message/wayout"
	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/merge"
)

// checkCorrection refuses corrected rows that would close their rejects and leave the table wrong. For any other load it is nil.
func (p *Part) checkCorrection(ctx context.Context, counts merge.Counts) error {
	if p.staged.Corrects == nil {
		return nil
	}
	if p.table.Opts.Layout.Hashed && counts.Duplicate > 0 {
		return fmt.Errorf("%d of the corrected rows have the values of a stored row, and with no key would pass for its duplicates: "+
			"leave them out if the source has sent them again, or if an earlier correction landed their like, undo it and correct them together",
			counts.Duplicate)
	}
	doubts := p.staged.Doubts
	if doubts.Rewritten == nil && doubts.Removed == nil {
		return nil
	}
	query, isUpsert := p.surveyed.ChangedKeys()
	if !isUpsert {
		if doubts.Removed != nil && counts.Inserted > 0 {
			return ledger.Conflict("the table was replaced after some of these rows were rejected, and they would come back: " +
				"leave those rejects out, or if the source still has the rows, " + wayout.UseBackfill)
		}
		return nil
	}
	return p.checkChangedKeys(ctx, query)
}

// checkChangedKeys takes [loadsql.Survey.ChangedKeys].
func (p *Part) checkChangedKeys(ctx context.Context, query merge.Query) error {
	rows, err := p.table.Conn.Scan(ctx, query)
	if err != nil {
		return err
	}
	keyed, doubts := p.table.Opts.Upkeep.KeyedAs(p.table.Ledger.Head.Definition), p.staged.Doubts
	var revived, overwritten []string
	for _, row := range rows {
		width := len(row) - 2
		key, returns, isNewer := keyed.SpellKey(row[:width]), row[width].Bool(), row[width+1].Bool()
		_, removed := slices.BinarySearch(doubts.Removed, key)
		_, rewritten := slices.BinarySearch(doubts.Rewritten, key)
		switch {
		case returns && removed:
			revived = append(revived, key)
		case !isNewer && rewritten:
			overwritten = append(overwritten, key)
		}
	}
	switch {
	case revived != nil:
		return ledger.Conflict(fmt.Sprintf("a snapshot, replace or delete may have removed the keys %s after their rows were rejected: "+
			"leave those rejects out, or if the source still has the rows, first %s", listKeys(revived), wayout.UseBackfill))
	case overwritten != nil:
		return ledger.Conflict(fmt.Sprintf("the table's rows of the keys %s may be newer than their rejects: "+
			"leave those out, or give the rows as the table has them; if the corrected ones are the newest, first %s", listKeys(overwritten), wayout.UseBackfill))
	}
	return nil
}

func listKeys(keys []string) string {
	const most = 20
	slices.Sort(keys)
	return sqltext.Join(keys[:min(len(keys), most)], "; ") + sqltext.When(len(keys) > most, fmt.Sprintf(" and %d more", len(keys)-most))
}
