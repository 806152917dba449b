package stage

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"path"
	"slices"
	"time"

	"github.com/landfall/landfall/typemap"
)

// ManifestFormat is that of every manifest that this release writes. It reads all earlier ones, and refuses later ones.
const ManifestFormat = 3

const (
	manifestFile     = "manifest.json"
	maxManifestBytes = 64 << 20
)

// ErrCorrupt reports staged files that differ from what their manifest says.
var ErrCorrupt = errors.New("staged data is damaged")

// Manifest lists the files of one finished attempt to stage a load.
type Manifest struct {
	// Format is the version of this file's layout.
	Format  int       `json:"format"`
	Table   string    `json:"table"`
	LoadID  string    `json:"load_id"`
	Attempt string    `json:"attempt"`
	Created time.Time `json:"created"`
	// Dialect is the warehouse whose limits the values were checked against.
	Dialect typemap.Dialect `json:"dialect,omitzero"`
	Schema  typemap.Schema  `json:"schema"`
	Rows    int64           `json:"rows"`
	Parts   []Part          `json:"parts"`
	// Notes is what the stager tells the loader, such as the new watermark.
	Notes json.RawMessage `json:"notes,omitzero"`
}

// Part is one Parquet file.
type Part struct {
	// Name is the object's name in the store.
	Name   string `json:"name"`
	Rows   int64  `json:"rows"`
	Size   int64  `json:"size"`
	CRC32C uint32 `json:"crc32c"`
}

func checksum(data []byte) uint32 { return crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli)) }

// Verify returns [ErrCorrupt] unless data is the part's content.
func (p Part) Verify(data []byte) error {
	if int64(len(data)) != p.Size || checksum(data) != p.CRC32C {
		return fmt.Errorf("%w: %s does not have the size and checksum in its manifest", ErrCorrupt, p.Name)
	}
	return nil
}

// Folder returns the prefix, ending in a slash, of all the manifest's files.
func (m *Manifest) Folder() string { return attemptPrefix(m.Table, m.LoadID, m.Attempt) }

func (m *Manifest) partName(index int) string {
	return fmt.Sprintf("%spart-%05d.parquet", m.Folder(), index)
}

// Put writes the manifest. If its attempt has another, the error is [io/fs.ErrExist].
func (m *Manifest) Put(ctx context.Context, store Store) error {
	data, err := json.MarshalIndent(m, "", "  ")
	if err == nil {
		err = store.Put(ctx, m.Folder()+manifestFile, data)
	}
	if err != nil {
		return fmt.Errorf("put the manifest: %w", err)
	}
	return nil
}

// Remove deletes the manifest and its parts.
func (m *Manifest) Remove(ctx context.Context, store Store) error {
	names := []string{m.Folder() + manifestFile}
	for _, part := range m.Parts {
		names = append(names, part.Name)
	}
	return store.Delete(ctx, names)
}

// Find returns the manifest of the load's latest finished attempt, after
// checking that its parts are there. If there is none the error is
// [io/fs.ErrNotExist].
func Find(ctx context.Context, store Store, table, loadID string) (*Manifest, error) {
	return findUnder(ctx, store, loadPrefix(table, loadID))
}

// Sibling is [Find] for the manifest that the same attempt wrote for another table.
func (m *Manifest) Sibling(ctx context.Context, store Store, table string) (*Manifest, error) {
	return findUnder(ctx, store, attemptPrefix(table, m.LoadID, m.Attempt))
}

func findUnder(ctx context.Context, store Store, prefix string) (*Manifest, error) {
	objects, err := store.List(ctx, prefix)
	if err != nil {
		return nil, err
	}
	for _, object := range slices.Backward(objects) {
		if path.Base(object.Name) != manifestFile {
			continue
		}
		m, err := readManifest(ctx, store, object)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", object.Name, err)
		}
		// A file system that ignores case can mix in another load's folders.
		if m.Folder()+manifestFile == object.Name {
			return m, m.checkPresent(objects)
		}
	}
	return nil, fmt.Errorf("no manifest under %s: %w", prefix, fs.ErrNotExist)
}

func readManifest(ctx context.Context, store Store, object Object) (*Manifest, error) {
	if object.Size > maxManifestBytes {
		return nil, fmt.Errorf("%w: the manifest is over %d MiB", ErrCorrupt, maxManifestBytes>>20)
	}
	data, err := store.Get(ctx, object.Name)
	if err != nil {
		return nil, err
	}
	var m Manifest
	err = json.Unmarshal(data, &m)
	if m.Format > ManifestFormat {
		return nil, fmt.Errorf("the manifest has format %d and this release reads %d: upgrade Landfall", m.Format, ManifestFormat)
	}
	if err == nil {
		err = m.validate()
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrCorrupt, err)
	}
	return &m, nil
}

func (m *Manifest) validate() error {
	if m.Format < 1 {
		return errors.New("the manifest has no format version")
	}
	var rows int64
	for i, part := range m.Parts {
		if part.Name != m.partName(i) {
			return fmt.Errorf("part %d is named %q", i, part.Name)
		}
		rows += part.Rows
	}
	if rows != m.Rows {
		return fmt.Errorf("the parts hold %d rows, not %d", rows, m.Rows)
	}
	return m.Schema.Validate()
}

// checkPresent compares names only: an encrypting store lists other sizes.
func (m *Manifest) checkPresent(objects []Object) error {
	for _, part := range m.Parts {
		if _, found := slices.BinarySearchFunc(objects, Object{Name: part.Name}, byName); !found {
			return fmt.Errorf("%w: %s is missing", ErrCorrupt, part.Name)
		}
	}
	return nil
}
