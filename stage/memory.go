package stage

import (
	"bytes"
	"context"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"time"
)

// Memory is a [Store] for tests. Its zero value is empty and ready.
type Memory struct {
	mu      sync.Mutex
	objects map[string]memoryObject
}

type memoryObject struct {
	data     []byte
	modified time.Time
}

// Put implements [Store].
func (m *Memory) Put(ctx context.Context, name string, data []byte) error {
	if err := checkCall(ctx, "put", name); err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if old, taken := m.objects[name]; taken && !bytes.Equal(old.data, data) {
		return &fs.PathError{Op: "put", Path: name, Err: fs.ErrExist}
	}
	if m.objects == nil {
		m.objects = map[string]memoryObject{}
	}
	m.objects[name] = memoryObject{data: bytes.Clone(data), modified: time.Now()}
	return nil
}

// Get implements [Store].
func (m *Memory) Get(ctx context.Context, name string) ([]byte, error) {
	if err := checkCall(ctx, "get", name); err != nil {
		return nil, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	object, found := m.objects[name]
	if !found {
		return nil, &fs.PathError{Op: "get", Path: name, Err: fs.ErrNotExist}
	}
	return bytes.Clone(object.data), nil
}

// List implements [Store].
func (m *Memory) List(ctx context.Context, prefix string) ([]Object, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	var objects []Object
	for name, object := range m.objects {
		if strings.HasPrefix(name, prefix) {
			objects = append(objects, Object{Name: name, Size: int64(len(object.data)), Modified: object.modified})
		}
	}
	slices.SortFunc(objects, byName)
	return objects, ctx.Err()
}

// Delete implements [Store].
func (m *Memory) Delete(ctx context.Context, names []string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, name := range names {
		if err := checkCall(ctx, "delete", name); err != nil {
			return err
		}
		delete(m.objects, name)
	}
	return nil
}
