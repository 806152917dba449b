package snowflake

import (
	"cmp"
	"crypto/rsa"
	"crypto/x509"
	"database/sql"
	"encoding/pem"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/snowflakedb/gosnowflake/v2"
)

// settings are what a load needs of its session, whatever the account's defaults.
func (o Options) settings() map[string]string {
	return map[string]string{
		"TIMEZONE":                        "UTC",
		"AUTOCOMMIT":                      "true",
		"ERROR_ON_NONDETERMINISTIC_MERGE": "true",
		"LOCK_TIMEOUT":                    strconv.Itoa(int(o.LockTimeout.Seconds())),
		"STATEMENT_TIMEOUT_IN_SECONDS":    strconv.Itoa(int(o.StatementTimeout.Seconds())),
	}
}

// alterSession gives the settings to a connection that we did not open.
func (o Options) alterSession() string {
	settings := o.settings()
	settings["TIMEZONE"] = "'" + settings["TIMEZONE"] + "'"
	var assignments []string
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		assignments = append(assignments, name+" = "+settings[name])
	}
	return "ALTER SESSION SET " + strings.Join(assignments, ", ")
}

func (o Options) driverConfig() (*gosnowflake.Config, error) {
	config, err := o.credentials()
	if err != nil {
		return nil, err
	}
	config.Role, config.Warehouse = cmp.Or(o.Role, config.Role), cmp.Or(o.Warehouse, config.Warehouse)
	config.Database, config.Schema = cmp.Or(o.Database, config.Database), cmp.Or(o.Schema, config.Schema)
	config.CleanupTimeout = cmp.Or(config.CleanupTimeout, 30*time.Second)
	params := map[string]*string{"client_session_keep_alive": new("true")}
	for name, value := range config.Params {
		params[strings.ToLower(name)] = value
	}
	for name, value := range o.settings() {
		params[strings.ToLower(name)] = &value
	}
	config.Params = params
	return config, nil
}

func (o Options) credentials() (config *gosnowflake.Config, err error) {
	ways := slices.DeleteFunc([]string{o.KeyFile, o.AccessToken, o.OAuthToken, o.WorkloadIdentity, o.DSN}, func(s string) bool { return s == "" })
	config = &gosnowflake.Config{Account: o.Account, User: o.User, Token: cmp.Or(o.AccessToken, o.OAuthToken)}
	switch {
	case len(ways) > 1 || (len(ways) == 1) == (o.DB != nil):
		return nil, errors.New("give exactly one of KeyFile, AccessToken, OAuthToken, WorkloadIdentity, DSN and DB")
	case (o.DB != nil || o.DSN != "") && o.Account+o.User+o.URL != "", o.DB != nil && o.Role+o.Warehouse != "":
		return nil, errors.New("a DSN or DB brings its own Account, User and URL, and a DB its Role and Warehouse too")
	case o.DB != nil:
		return config, nil
	case o.DSN != "":
		if config, err = gosnowflake.ParseDSN(o.DSN); err != nil {
			// The driver's message can quote the secret.
			return nil, errors.New("the DSN is not valid: write user:secret@account/database/schema?option=value, with special characters percent-encoded")
		}
		return config, nil
	case o.Account == "":
		return nil, errors.New("give an Account")
	case o.KeyFile != "":
		config.Authenticator = gosnowflake.AuthTypeJwt
		config.PrivateKey, err = readKey(o.KeyFile)
	case o.AccessToken != "":
		config.Authenticator = gosnowflake.AuthTypePat
	case o.OAuthToken != "":
		config.Authenticator = gosnowflake.AuthTypeOAuth
	default:
		config.Authenticator, config.WorkloadIdentityProvider = gosnowflake.AuthTypeWorkloadIdentityFederation, o.WorkloadIdentity
	}
	return config, cmp.Or(err, setAddress(config, o.URL))
}

func setAddress(config *gosnowflake.Config, address string) error {
	if address == "" {
		return nil
	}
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" || u.Scheme != "https" && u.Scheme != "http" {
		return errors.New("write the URL as https://host or https://host:port")
	}
	config.Protocol, config.Host = u.Scheme, u.Hostname()
	config.Port, _ = strconv.Atoi(u.Port()) // zero gives the default
	return nil
}

func readKey(path string) (*rsa.PrivateKey, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		// Not the whole error: it quotes the path, which by mistake may be the key itself.
		return nil, fmt.Errorf("read KeyFile: %w", errors.Unwrap(err))
	}
	if block, _ := pem.Decode(text); block != nil {
		parsed, _ := x509.ParsePKCS8PrivateKey(block.Bytes)
		if key, ok := parsed.(*rsa.PrivateKey); ok {
			return key, nil
		}
	}
	return nil, errors.New("KeyFile holds no unencrypted RSA key in PKCS #8 PEM")
}

func openPool(config *gosnowflake.Config) *sql.DB {
	db := sql.OpenDB(gosnowflake.NewConnector(gosnowflake.SnowflakeDriver{}, *config))
	// A login is slow, so keep enough for a few loads and their uploads.
	db.SetMaxIdleConns(16)
	db.SetConnMaxIdleTime(10 * time.Minute)
	return db
}
