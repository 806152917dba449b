package merge

import (
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/landfall/landfall/internal/sql/sqltext"
)

// BigQuery's limits, the lowest of the three. A table's leaves room for the line that names its ledger.
const (
	maxTableDescription  = 15_000
	maxColumnDescription = 1024
	maxRetentionDays     = 90
)

// TableOptions are set when a table is created. A table that exists is left as it is.
// All but Description and PartitionExpiry also go to its ledger, tombstones and rejects.
//
// DuckDB ignores all but Description. A cloud warehouse refuses an option that it lacks,
// unless its comment says otherwise.
type TableOptions struct {
	// Description is the table's. A column has its own, in [typemap.Column].
	Description string
	// Labels are BigQuery's. Snowflake ignores them.
	Labels map[string]string
	// PartitionExpiry makes BigQuery drop a partition this long after its end. A batch
	// with rows that are already so old is refused with [ErrOutsideWindow].
	PartitionExpiry time.Duration
	// EncryptionKey is a Cloud KMS key for BigQuery, which staging tables get too:
	// projects/P/locations/L/keyRings/R/cryptoKeys/K.
	EncryptionKey string
	// Transient gives a Snowflake table no Fail-safe period. BigQuery ignores it.
	Transient bool
	// RetentionDays is how far Snowflake's Time Travel reaches. Nil keeps the schema's default.
	RetentionDays *int
}

func (b *Builder) configureTable() error {
	o := &b.spec.Table
	if o.Labels = maps.Clone(o.Labels); o.RetentionDays != nil {
		o.RetentionDays = new(*o.RetentionDays)
	}
	errs := []error{o.validate(), b.sql.CheckTableOptions(b.tableOptions()), checkDescription(o.Description, maxTableDescription)}
	if o.PartitionExpiry != 0 && b.spec.Partition.Column == "" && b.traits.loadTimeColumn == "" {
		errs = append(errs, errors.New("PartitionExpiry needs a Partition"))
	}
	for _, c := range b.spec.Schema {
		if err := checkDescription(c.Description, maxColumnDescription); err != nil {
			errs = append(errs, fmt.Errorf("column %q: %w", c.Name, err))
		}
	}
	if err := errors.Join(errs...); err != nil {
		return fmt.Errorf("table options: %w", err)
	}
	return nil
}

func (o TableOptions) validate() error {
	switch days := o.RetentionDays; {
	case o.PartitionExpiry != 0 && o.PartitionExpiry < time.Hour:
		return errors.New("PartitionExpiry is at least an hour")
	case days != nil && (*days < 0 || *days > maxRetentionDays || o.Transient && *days > 1):
		return fmt.Errorf("RetentionDays runs from 0 to %d, and for a transient table to 1", maxRetentionDays)
	}
	return nil
}

func checkDescription(text string, limit int) error {
	if !utf8.ValidString(text) || strings.Contains(text, "\x00") || utf8.RuneCountInString(text) > limit {
		return fmt.Errorf("a description must be UTF-8 without NUL, of at most %d characters", limit)
	}
	return nil
}

func (b *Builder) tableOptions() sqltext.TableOptions { return sqltext.TableOptions(b.spec.Table) }
