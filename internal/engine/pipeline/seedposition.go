package pipeline

import "github.com/landfall/landfall/watermark"

// readPosition takes a seed's, as the ledger has it.
func (d *Destination) readPosition(stored string) (watermark.Mark, error) {
	text, err := d.Table.Columns.Rules.Unseal(stored)
	if err != nil {
		return watermark.Mark{}, err
	}
	return watermark.Parse(text)
}
