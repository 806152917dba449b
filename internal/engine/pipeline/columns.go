package pipeline

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/landfall/landfall/internal/data/infer"
	"github.com/landfall/landfall/internal/tabledef"
	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

// useColumns makes the call go on with incoming rows of other columns than the declared ones.
func (d *Destination) useColumns(ctx context.Context, incoming typemap.Schema, checks []merge.Check) error {
	opts, err := d.Table.optionsFor(incoming, checks)
	if err == nil {
		opts, err = d.request.applyTo(opts)
	}
	if err != nil {
		return err
	}
	d.useOptions(opts)
	if d.Conn.Session == nil {
		return nil
	}
	return d.Conn.Retry(ctx, func() error { return d.Target.DescribeChildren(ctx) })
}

// useNoColumns is useColumns for a table that infers, and has had no row.
func (d *Destination) useNoColumns() error {
	opts, err := d.request.applyTo(d.Table.Options)
	if err == nil {
		d.useOptions(opts)
	}
	return err
}

// inference returns what inference starts from, with the table's stored columns.
func (d *Destination) inference() infer.Table {
	base := d.Table.Inference()
	base.Stored, base.Unrecorded = d.Target.StoredColumns(base.Roles)
	if d.Target.Ledger.Head.Inferred != nil {
		base.Unfilled = infer.Unconfirmed(base.Stored, d.Target.RecordedColumns())
	}
	base.MissingBefore = d.Target.Ledger.Head.Missing
	base.MaskedBefore = d.Target.Ledger.Head.MaskedSeen()
	return base
}

// useStoredColumns gives a table that infers the columns that it has so far. Its checks wait for those of the batch.
func (d *Destination) useStoredColumns(ctx context.Context) error {
	err := d.Conn.Retry(ctx, func() error {
		if err := d.Target.Read(ctx); err != nil {
			return err
		}
		return d.Target.FindColumns(ctx, d.request.FromBookkeeping, d.Table.Settings.Spec.Partition.Column)
	})
	if err != nil {
		return err
	}
	reading, err := infer.NewBatch(d.inference()).Resolve()
	if err == nil {
		err = d.useColumns(ctx, reading.Schema, nil)
	}
	if !d.Target.Opts.Columnless {
		return err
	}
	// It is no error for a load, whose batch may bring the columns that the options name.
	d.WhyColumnless = err
	if d.Target.Info == nil {
		d.WhyColumnless = fmt.Errorf("%w: the table has no columns until its first load infers them", driver.ErrNotFound)
	}
	return nil
}

// keepStoredJSON makes the call land a wrapper type as JSON, if that is what the table's column holds.
func (d *Destination) keepStoredJSON(ctx context.Context) error {
	columns := d.Table.Columns
	if columns.OnceJSON == nil {
		return nil
	}
	err := d.Conn.Retry(ctx, func() error { return d.Target.Describe(ctx) })
	if err != nil || d.Target.Info == nil {
		return err
	}
	schema := columns.declaredWithJSON(func(name string) bool {
		return slices.ContainsFunc(d.Target.Info.Columns, func(stored typemap.StoredColumn) bool {
			return stored.Type.Kind == typemap.JSON && strings.EqualFold(stored.Name, columns.Rules.Name(name))
		})
	})
	if slices.Equal(schema, columns.Declared) {
		return nil
	}
	return d.useColumns(ctx, schema, d.Table.Checks)
}

// declaredWithJSON returns the declared columns, with some of OnceJSON as JSON.
func (c Columns) declaredWithJSON(isJSON func(incoming string) bool) typemap.Schema {
	schema := slices.Clone(c.Declared)
	for _, name := range c.OnceJSON {
		if isJSON(name) {
			schema[schema.Index(name)].Type = typemap.Type{Kind: typemap.JSON}
		}
	}
	return schema
}

// checkCorrectedIdentity refuses rows that could not be recognised among those that format 1 stored.
func (d *Destination) checkCorrectedIdentity() error {
	if !d.Target.Ledger.Head.IsUndefined() {
		return nil
	}
	for _, name := range d.Table.Settings.Corrected {
		if d.Target.Opts.InIdentity(name) {
			changed := tabledef.Changed(fmt.Sprintf("The text of column %q, which is part of a row's identity,", name),
				"written with quotes around a string, null for NULL or the fields that a tag leaves out,", "the value itself")
			return fmt.Errorf("%w once the stored values are corrected, or no stored row can come again", changed)
		}
	}
	return nil
}
