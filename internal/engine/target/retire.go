package target

import (
	"context"

	"github.com/landfall/landfall/internal/engine/commit"
)

// Participants returns what must commit for a participant on the table's ledger. A ledger that a racing first
// load has created in the default place is retired in the same transaction, so that only one of the two ever commits.
func (t *Table) Participants(p commit.Participant) []commit.Participant {
	if t.unused == nil {
		return []commit.Participant{p}
	}
	return []commit.Participant{p, retirement{table: t, ledger: t.unused, onlyUnused: true}}
}

// Retire returns the participant that closes another ledger of the target, and points it to the call's own.
func (t *Table) Retire(other *commit.Ledger) commit.Participant {
	return retirement{table: t, ledger: other}
}

type retirement struct {
	table      *Table
	ledger     *commit.Ledger
	onlyUnused bool
}

func (r retirement) Ledger() *commit.Ledger { return r.ledger }

func (r retirement) Done() bool { return r.table.SamePlace(r.ledger.Head.MovedTo, r.table.Place()) }

func (r retirement) Refresh(ctx context.Context, _ error) error { return r.ledger.Read(ctx) }

func (r retirement) Prepare(context.Context) (commit.Proposal, error) {
	switch head := r.ledger.Head; {
	case head.MovedTo != "":
		return commit.Proposal{}, r.table.otherPlace(head.MovedTo)
	case r.onlyUnused && !isUnused(head):
		return commit.Proposal{}, r.table.otherPlace(r.ledger.Name.Schema)
	default:
		return commit.Proposal{Head: head.Retired(r.table.Place())}, nil
	}
}
