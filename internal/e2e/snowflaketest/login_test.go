package snowflaketest

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/landfall/landfall/land/snowflake"
)

// Workload identity is left out: the driver would ask a cloud's metadata service.
func TestWaysToLogIn(t *testing.T) {
	keyFile := filepath.Join(t.TempDir(), "key.p8")
	key := must(x509.MarshalPKCS8PrivateKey(must(rsa.GenerateKey(rand.Reader, 2048))))
	must(0, os.WriteFile(keyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))
	for authenticator, opts := range map[string]snowflake.Options{
		"SNOWFLAKE_JWT":             {KeyFile: keyFile},
		"PROGRAMMATIC_ACCESS_TOKEN": {AccessToken: "made.up.token"},
		"OAUTH":                     {OAuthToken: "made.up.token"},
	} {
		t.Run(authenticator, func(t *testing.T) {
			f := start(t)
			opts.Account, opts.User, opts.URL, opts.Database, opts.Schema, opts.Stage = "test", "loader", f.double.URL, "testdb", "core", "loads"
			f.opts = opts
			f.load(f.table("orders", appendOnly()), order{1, 1, march(1), "a"})
			if login := f.double.Logins()[0]; login.Authenticator != authenticator || strings.Count(login.Token, ".") != 2 {
				t.Errorf("logged in with %+v", login)
			}
		})
	}
}
