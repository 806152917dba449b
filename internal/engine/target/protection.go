package target

import (
	"fmt"

	"github.com/landfall/landfall/typemap"
)

// CheckProtection refuses a table that was made without an encryption key or an expiry which the options ask for, as
// those are set only when a table is created. Another key, or another expiry, is a change that its owner has made.
func (t *Table) CheckProtection() error {
	asked := t.Opts.Spec.Table
	switch {
	case t.Info == nil || t.Opts.Spec.Dialect != typemap.BigQuery:
		return nil
	case asked.EncryptionKey != "" && t.Info.EncryptionKey == "":
		return fmt.Errorf("the table %s was made without the options' EncryptionKey, so its rows would not be under it: "+
			"copy the table onto itself with that key and adopt it, or remove the option", t.Name())
	case asked.PartitionExpiry > 0 && t.Info.Expiry.After == 0:
		return fmt.Errorf("the table %s was made without the options' PartitionExpiry, so its rows would be kept for ever: "+
			"set its partition_expiration_days, or remove the option", t.Name())
	}
	return nil
}

// CheckRestricted refuses to put values beside a table that restricts who may read them. Staging, tombstone and reject tables have no such restriction.
func (t *Table) CheckRestricted() error {
	if t.Info != nil && t.Info.Restricted != nil && t.Ledger.Name.Schema == t.Name().Schema {
		return fmt.Errorf("the columns %q of %s have policy tags, and the dataset's readers would see their values in its staging, tombstone and reject tables: "+
			"set Options.Bookkeeping to a dataset that they cannot read, and call Admin.Redefine", t.Info.Restricted, t.Name())
	}
	for _, child := range t.children {
		if err := child.CheckRestricted(); err != nil {
			return err
		}
	}
	return nil
}
