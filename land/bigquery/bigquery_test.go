package bigquery

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"cloud.google.com/go/bigquery"

	"github.com/landfall/landfall/internal/cloud/bqlabel"
)

func TestLabel(t *testing.T) {
	if got := Label("orders-2026_03"); got != "orders-2026_03" {
		t.Errorf("a valid label became %q", got)
	}
	seen := map[string]bool{}
	for _, text := range []string{"A", "a:b", "a.b", "É", strings.Repeat("x", 64), strings.Repeat("x", 65)} {
		got := Label(text)
		if !bqlabel.Valid(got) || seen[got] {
			t.Errorf("Label(%q) = %q", text, got)
		}
		seen[got] = true
	}
}

func TestBadOptions(t *testing.T) {
	own := Clients{BigQuery: new(bigquery.Client)}
	for want, opts := range map[string]Options{
		"Location":     {Project: "p"},
		"StagingURL":   {Project: "p", Location: "EU"},
		"negative":     {Project: "p", Location: "EU", StorageWrite: true, JobTimeout: -1},
		"every client": {Project: "p", Location: "EU", StorageWrite: true, Clients: own},
		"no KeyFile":   {Project: "p", Location: "EU", StorageWrite: true, Clients: own, KeyFile: "key.json"},
	} {
		if err := opts.validate(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// tokenService answers in process, so no request can leave the machine.
type tokenService struct{}

func (tokenService) RoundTrip(r *http.Request) (*http.Response, error) {
	reply := httptest.NewRecorder()
	switch {
	case r.URL.Path == "/token":
		fmt.Fprint(reply, `{"access_token": "own", "token_type": "Bearer", "expires_in": 3600}`)
	case strings.HasSuffix(r.URL.Path, "/loader@example.com:generateAccessToken"):
		fmt.Fprintf(reply, `{"accessToken": "impersonated", "expireTime": %q}`, time.Now().Add(time.Hour).Format(time.RFC3339))
	default:
		return nil, fmt.Errorf("unexpected request for %s", r.URL)
	}
	return reply.Result(), nil
}

func writeKey(t *testing.T, kind string) string {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		t.Fatal(err)
	}
	content, _ := json.Marshal(map[string]string{
		"type": kind, "client_email": "runner@example.com", "token_uri": "http://127.0.0.1/token",
		"private_key": string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})),
	})
	path := filepath.Join(t.TempDir(), "key.json")
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestKeyFileAndImpersonation(t *testing.T) {
	client, path := &http.Client{Transport: tokenService{}}, writeKey(t, "service_account")
	for want, opts := range map[string]Options{"own": {KeyFile: path}, "impersonated": {KeyFile: path, Impersonate: "loader@example.com"}} {
		creds, err := opts.credentials(client)
		if err != nil {
			t.Fatal(err)
		}
		if token, err := creds.Token(t.Context()); err != nil || token.Value != want {
			t.Errorf("got %v, %v; want the token %q", token, err, want)
		}
	}
	if _, err := (Options{KeyFile: writeKey(t, "external_account")}).credentials(client); err == nil || strings.Contains(err.Error(), "PRIVATE") {
		t.Errorf("another kind of file gave %v", err)
	}
}
