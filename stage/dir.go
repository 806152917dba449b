package stage

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
)

// Dir is a [Store] in a local directory, which it creates when first needed.
// The file system must support hard links.
type Dir string

// Path returns the file that holds the named object.
func (d Dir) Path(name string) string { return filepath.Join(string(d), filepath.FromSlash(name)) }

// Put implements [Store].
func (d Dir) Put(ctx context.Context, name string, data []byte) error {
	if err := checkCall(ctx, "put", name); err != nil {
		return err
	}
	target := d.Path(name)
	file, err := createBeside(target)
	if err != nil {
		return err
	}
	defer os.Remove(file.Name()) //nolint:errcheck // A leftover expires like any orphan.
	_, err = file.Write(data)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	// Unlike a rename, a link refuses to replace a file. There is no fsync: a part
	// torn by a power cut fails its checksum, and is extracted again.
	err = os.Link(file.Name(), target)
	if errors.Is(err, fs.ErrExist) {
		if old, readErr := os.ReadFile(target); readErr == nil && bytes.Equal(old, data) {
			return nil
		}
	}
	return err
}

const partialPrefix = ".partial-"

func createBeside(target string) (file *os.File, err error) {
	// Another load's Delete may remove an empty parent between the two calls.
	for range 10 {
		if err = os.MkdirAll(filepath.Dir(target), 0o750); err == nil {
			file, err = os.CreateTemp(filepath.Dir(target), partialPrefix)
		}
		if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrExist) {
			break
		}
	}
	return file, err
}

// Get implements [Store].
func (d Dir) Get(ctx context.Context, name string) ([]byte, error) {
	if err := checkCall(ctx, "get", name); err != nil {
		return nil, err
	}
	return os.ReadFile(d.Path(name))
}

// List implements [Store].
func (d Dir) List(ctx context.Context, prefix string) ([]Object, error) {
	var objects []Object
	err := fs.WalkDir(os.DirFS(string(d)), path.Clean(prefix), func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			var info fs.FileInfo
			if info, err = entry.Info(); err == nil {
				objects = append(objects, Object{Name: name, Size: info.Size(), Modified: info.ModTime()})
			}
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return ctx.Err()
	})
	slices.SortFunc(objects, byName)
	return objects, err
}

// Delete implements [Store]. It also removes the folders that it leaves empty.
func (d Dir) Delete(ctx context.Context, names []string) error {
	for _, name := range names {
		if err := checkCall(ctx, "delete", name); err != nil {
			return err
		}
		if err := os.Remove(d.Path(name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		for folder := path.Dir(name); folder != "." && os.Remove(d.Path(folder)) == nil; {
			folder = path.Dir(folder)
		}
	}
	return nil
}
