package life

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/landfall/landfall/audit"
	"github.com/landfall/landfall/internal/data/parquetread"
	"github.com/landfall/landfall/internal/engine/intercept"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/stage"
)

// maskedPrefix starts each value that a rule drops or hashes.
const maskedPrefix = "hush-"

// secrets searches all that the library stores, sends and says for values that must not be there. It is safe for concurrent use.
type secrets struct {
	mu sync.Mutex
	// erased are the values of people who are gone from the source and the table.
	erased []string
	// leak describes the first find.
	leak string
	// tableName finds the names that start with the target's, and suffixes holds what followed it in any write.
	tableName *regexp.Regexp
	suffixes  map[string]bool
}

func newSecrets(table string) *secrets {
	return &secrets{tableName: regexp.MustCompile(`(?i)` + regexp.QuoteMeta(table) + `(\w+)`), suffixes: map[string]bool{}}
}

func (s *secrets) setErased(values []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.erased = values
}

func (s *secrets) search(place, text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, secret := range append([]string{maskedPrefix}, s.erased...) {
		if i := strings.Index(text, secret); i >= 0 && s.leak == "" {
			s.leak = fmt.Sprintf("%s has the masked or erased value %q: %q", place, secret, text[max(i-200, 0):min(i+200, len(text))])
		}
	}
}

func (s *secrets) found() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.leak
}

// Write takes the log.
func (s *secrets) Write(line []byte) (int, error) {
	s.search("the log", string(line))
	return len(line), nil
}

func (s *secrets) observe(_ context.Context, record audit.Load) {
	s.search("an audit record", fmt.Sprintf("%+v", record))
}

// searchRequest also learns of each table that the library makes, so that a new kind of bookkeeping is searched too.
func (s *secrets) searchRequest(request *intercept.Call) {
	for _, statement := range request.Statements {
		s.search("a statement", statement.SQL)
		if request.Op != intercept.Exec {
			continue
		}
		s.mu.Lock()
		for _, match := range s.tableName.FindAllStringSubmatch(statement.SQL, -1) {
			s.suffixes[strings.ToLower(match[1])] = true
		}
		s.mu.Unlock()
	}
}

// tableSuffixes lists the tables that the library may have made beside the target.
func (s *secrets) tableSuffixes() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Sorted(maps.Keys(s.suffixes))
}

// searchFile decodes Parquet, as compression would hide a value.
func (s *secrets) searchFile(name string, data []byte) error {
	place := "the staged file " + name
	s.search(place, name+string(data))
	if path.Ext(name) != ".parquet" {
		return nil
	}
	file, err := parquetread.Open(bytes.NewReader(data), int64(len(data)))
	for err == nil {
		var rows int
		rows, err = file.Next()
		for row := range rows {
			for _, field := range file.Fields {
				s.search(place, field.Value(row).String())
			}
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// searched is a warehouse on a life's clock, whose staged files are searched as they are put.
type searched struct {
	land.Warehouse
	*clock
	secrets *secrets
}

func (w searched) Connect(ctx context.Context, tag audit.Tag, log *audit.Log) (driver.Session, error) {
	s, err := w.Warehouse.Connect(ctx, tag, log)
	if err != nil {
		return nil, err
	}
	return searchedSession{Session: s, secrets: w.secrets}, nil
}

type searchedSession struct {
	driver.Session
	secrets *secrets
}

func (s searchedSession) Unwrap() driver.Session { return s.Session }

func (s searchedSession) Store() stage.Store {
	return searchedStore{Store: s.Session.Store(), secrets: s.secrets}
}

type searchedStore struct {
	stage.Store
	secrets *secrets
}

func (s searchedStore) Put(ctx context.Context, name string, data []byte) error {
	if err := s.secrets.searchFile(name, data); err != nil {
		return err
	}
	return s.Store.Put(ctx, name, data)
}
