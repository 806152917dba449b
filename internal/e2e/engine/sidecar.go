package engine

import (
	"cmp"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
)

//go:embed sidecar/*.py
var sidecarSource embed.FS

// sidecar is the Python process that holds sqlglot and pyarrow.
type sidecar struct {
	mu       sync.Mutex
	requests *json.Encoder
	replies  *json.Decoder
	known    map[string]*Statement // translations so far
}

func startSidecar(t testing.TB) *sidecar {
	t.Helper()
	dir := t.TempDir()
	cmd := exec.Command(cmp.Or(os.Getenv("LANDFALL_PYTHON"), "python3"), filepath.Join(dir, "sidecar"))
	cmd.Stderr = os.Stderr
	stdin, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	if err := cmp.Or(inErr, outErr, os.CopyFS(dir, sidecarSource)); err != nil {
		t.Fatal(err)
	}
	if err := cmd.Start(); err != nil {
		t.Fatalf("%v: use internal/e2e/run, which installs Python with sqlglot and pyarrow", err)
	}
	t.Cleanup(func() {
		if err := errors.Join(stdin.Close(), cmd.Wait()); err != nil {
			t.Errorf("%v: use internal/e2e/run, which installs Python with sqlglot and pyarrow", err)
		}
	})
	return &sidecar{requests: json.NewEncoder(stdin), replies: json.NewDecoder(stdout), known: map[string]*Statement{}}
}

func (s *sidecar) ask(request map[string]string) (*Statement, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := fmt.Sprint(request)
	if known := s.known[key]; known != nil {
		return known, nil
	}
	var reply struct {
		Statement
		Error string
	}
	if err := s.requests.Encode(request); err != nil {
		return nil, fmt.Errorf("sidecar: %w", err)
	}
	if err := s.replies.Decode(&reply); err != nil {
		return nil, fmt.Errorf("sidecar: %w", err)
	}
	if reply.Error != "" {
		return nil, errors.New(reply.Error)
	}
	if request["SQL"] != "" {
		s.known[key] = &reply.Statement
	}
	return &reply.Statement, nil
}
