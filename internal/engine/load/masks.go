package load

import "github.com/landfall/landfall/internal/ledger"

// recordMasks completes the next head with how the staged rows were masked, unless that is at odds with the stored ones.
func (p *Part) recordMasks(next *ledger.Head) error {
	texts := p.staged.HashTexts(p.table.Opts)
	*next = next.AfterMaskedRows(texts, p.staged.Masked)
	return p.table.CheckHashTexts(texts)
}
