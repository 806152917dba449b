package pipeline

import "github.com/landfall/landfall/internal/data/rules"

// useRules makes the call go on with a form of its table's rules that hashes as earlier loads did.
func (d *Destination) useRules(set *rules.Set) error {
	if set == d.Table.Columns.Rules {
		return nil
	}
	d.Table = d.Table.clone()
	d.Table.Columns.Rules = set
	current := d.Target.Opts
	if current.Columnless {
		return nil
	}
	opts, err := d.Table.optionsFor(current.Rules.In, current.Checks)
	if err == nil {
		opts, err = d.request.applyTo(opts)
	}
	if err == nil {
		d.useOptions(opts)
	}
	return err
}
