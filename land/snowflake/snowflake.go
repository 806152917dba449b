// Package snowflake is the [land.Warehouse] for Snowflake.
//
// Parquet files reach a named stage by PUT, or through a store on the stage's
// own bucket. COPY INTO takes them into a temporary table, and one Snowflake
// Scripting block commits them in a transaction. Every statement carries a JSON
// query tag with the pipeline, env, load ID, attempt and step.
//
// The package also reads from Snowflake: see [Warehouse.Changes] and
// [Warehouse.LandFiles].
package snowflake

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/landfall/landfall/audit"
	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/stage"
	"github.com/landfall/landfall/typemap"
)

// Options configures a warehouse. It needs a Database, a Stage and exactly one
// way to log in. Names are folded to upper case, as unquoted ones are in SQL.
type Options struct {
	Account, User string
	// Role and Warehouse default to the user's own.
	Role, Warehouse string
	// URL replaces the address that follows from Account, as a private link needs.
	URL string

	// KeyFile is the path of an RSA private key in PKCS #8 PEM, and Key such a key itself.
	KeyFile, Key string
	// KeyPassphrase opens a key that is encrypted.
	KeyPassphrase string
	// AccessToken is a programmatic access token, and OAuthToken an OAuth one.
	AccessToken, OAuthToken string
	// AccessTokens and OAuthTokens give such a token for each login, so that a
	// warehouse can outlive one.
	AccessTokens, OAuthTokens TokenSource
	// WorkloadIdentity names the cloud whose identity this process has: "AWS",
	// "AZURE" or "GCP".
	WorkloadIdentity string
	// DSN is gosnowflake's connection string. The fields above it must be empty,
	// but for Role and Warehouse.
	DSN string
	// DB is your own pool, which Close leaves open. Each load changes the settings
	// of one connection, and so closes it afterwards.
	DB *sql.DB

	// Database and Schema hold the tables and stages whose names give no other.
	// They default to those of the DSN.
	Database, Schema string
	// Stage is a named stage and an optional folder in it: "loads" or "raw.loads/landfall".
	Stage string
	// Store writes to the very folder that Stage names, if that is an external
	// stage: see stage/s3 and stage/gcs. Without it, files are sent by PUT.
	Store stage.Store

	// ExemptFromPolicies says that each row access policy and masking policy shows this role
	// every row and value. Without it, a table that has such a policy is refused.
	ExemptFromPolicies bool

	// Dialect chooses the column type of timestamps: [typemap.Snowflake], the
	// default, for TIMESTAMP_NTZ in UTC, or [typemap.SnowflakeLTZ] or [typemap.SnowflakeTZ].
	Dialect typemap.Dialect
	// LockTimeout bounds the wait for a table's lock. The default is 10 minutes.
	LockTimeout time.Duration
	// StatementTimeout bounds a statement, waits included. The default is 6 hours.
	StatementTimeout time.Duration
	// CreditsPerHour is the rate behind credit estimates. The default is that of a
	// first-generation warehouse of the size that ran the statement.
	CreditsPerHour float64
}

// Warehouse is a pool of connections to Snowflake.
type Warehouse struct {
	opts  Options
	db    *sql.DB
	sql   sqltext.Syntax
	stage location
	// seen has the quoted name of each table that is known to exist, and to have no policy that applies.
	seen *sync.Map
}

var _ land.Warehouse = (*Warehouse)(nil)

// Open checks the options. It does not connect.
func Open(_ context.Context, opts Options) (*Warehouse, error) {
	opts.Dialect = cmp.Or(opts.Dialect, typemap.Snowflake)
	opts.LockTimeout = cmp.Or(opts.LockTimeout, 10*time.Minute)
	opts.StatementTimeout = cmp.Or(opts.StatementTimeout, 6*time.Hour)
	w := &Warehouse{opts: opts, db: opts.DB, sql: sqltext.Syntax{Dialect: opts.Dialect}, seen: new(sync.Map)}
	if err := w.open(); err != nil {
		return nil, fmt.Errorf("snowflake: %w", err)
	}
	return w, nil
}

func (w *Warehouse) open() error {
	config, err := w.opts.driverConfig()
	if err != nil {
		return err
	}
	w.opts.Database, w.opts.Schema = config.Database, config.Schema
	switch o := w.opts; {
	case o.Database == "" || o.Stage == "":
		return errors.New("give a Database and a Stage")
	case o.Dialect.Base() != typemap.Snowflake:
		return fmt.Errorf("%q is not a Snowflake dialect", o.Dialect)
	case o.LockTimeout < time.Second || o.StatementTimeout < time.Second:
		return errors.New("a timeout must be at least a second")
	case o.CreditsPerHour < 0:
		return errors.New("CreditsPerHour cannot be negative")
	}
	if w.stage, err = w.parseLocation(w.opts.Stage); err == nil && w.db == nil {
		w.db = w.opts.openPool(config)
	}
	return err
}

// Dialect implements [land.Warehouse].
func (w *Warehouse) Dialect() typemap.Dialect { return w.opts.Dialect }

// Resolve implements [land.Warehouse].
func (w *Warehouse) Resolve(name merge.Name) (merge.Name, error) {
	name.Catalog, name.Schema = cmp.Or(name.Catalog, w.opts.Database), cmp.Or(name.Schema, w.opts.Schema)
	if name.Schema == "" {
		return name, fmt.Errorf("snowflake: write schema.%s, or give a Schema in the options", name.Table)
	}
	return name, nil
}

func (w *Warehouse) resolve(text string) (merge.Name, error) {
	name, err := merge.ParseName(text)
	if err != nil {
		return name, err
	}
	return w.Resolve(name)
}

func (w *Warehouse) quote(name merge.Name) string {
	return w.sql.Path(name.Catalog, name.Schema, name.Table)
}

// Connect implements [land.Warehouse]. The session logs in at its first statement.
func (w *Warehouse) Connect(_ context.Context, tag audit.Tag, log *audit.Log) (driver.Session, error) {
	s, err := w.newSession(tag, log)
	if err != nil {
		return nil, err
	}
	return s, nil
}

// Close closes the pool that Open made.
func (w *Warehouse) Close() error {
	if w.opts.DB != nil {
		return nil
	}
	return w.db.Close()
}
