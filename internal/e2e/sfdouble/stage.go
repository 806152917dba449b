package sfdouble

import (
	"crypto/md5"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/landfall/landfall/internal/e2e/engine"
)

// stage is a local folder, or if it is external a way to read a bucket.
type stage struct {
	name     string // as results spell it
	dir      string
	external func(path string) ([]byte, error)
	// listable has the paths that LIST shows in an external stage.
	listable []string
}

// AddExternalStage adds a stage to the first schema, on a URL such as
// s3://bucket/prefix. The double cannot list a bucket, so LIST shows the given paths.
func (s *Server) AddExternalStage(name, url string, read func(bucket, object string) ([]byte, error), paths ...string) {
	s.data.Lock()
	defer s.data.Unlock()
	_, rest, _ := strings.Cut(url, "://")
	bucket, prefix, _ := strings.Cut(rest, "/")
	s.stages[engine.Name{Catalog: Database, Schema: Schema, Table: name}] = stage{
		name: url, listable: paths, external: func(file string) ([]byte, error) { return read(bucket, path.Join(prefix, file)) },
	}
}

func (s stage) read(file string) ([]byte, error) {
	if s.external != nil {
		return s.external(file)
	}
	return os.ReadFile(filepath.Join(s.dir, file))
}

// matching lists the files whose paths start with a prefix, which need not end at a slash.
func (s stage) matching(prefix, pattern string) (files []string) {
	if s.external != nil {
		return slices.DeleteFunc(slices.Clone(s.listable), func(file string) bool { return !strings.HasPrefix(file, prefix) })
	}
	wanted := must(regexp.Compile("^(?:" + pattern + ")$"))
	_ = fs.WalkDir(os.DirFS(s.dir), path.Dir(prefix), func(file string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && strings.HasPrefix(file, prefix) && wanted.MatchString(s.name+"/"+file) {
			files = append(files, file)
		}
		return nil
	})
	return files
}

// location reads '@stage/path'.
func (n *session) location(p *parser) (stage, string) {
	text, isStage := strings.CutPrefix(unquote(p.next()), "@")
	stageName, file, _ := strings.Cut(text, "/")
	name := parse(stageName).name(n.schema)
	s, exists := n.stages[name]
	if !isStage || !exists {
		notFound("Stage", name)
	}
	return s, file
}

func localPath(p *parser) string {
	local, ok := strings.CutPrefix(unquote(p.next()), "file://")
	if !ok {
		refuse("expected a file:// URI")
	}
	return local
}

// put only authorises the transfer, which the driver then makes.
func (n *session) put(p *parser) result {
	local := localPath(p)
	s, folder := n.location(p)
	o := p.options("PARALLEL AUTO_COMPRESS SOURCE_COMPRESSION OVERWRITE")
	if s.external != nil {
		fail(91003, "22000", "GET and PUT commands are not supported with external stage")
	}
	dir := filepath.Join(s.dir, folder)
	check(os.MkdirAll(dir, 0o700))
	switch destination := filepath.Join(dir, path.Base(local)); {
	case n.fault.BreakUpload:
		dir = filepath.Join(os.DevNull, "unwritable")
	case n.fault.SpoilUpload:
		check(os.WriteFile(destination, nil, 0o600))
	case o.flag("OVERWRITE", false):
		check(os.RemoveAll(destination)) // the driver would keep a longer file's tail
	}
	compression := map[bool]string{true: "none", false: "auto_detect"}[o.is("SOURCE_COMPRESSION", "NONE")]
	return result{transfer: object{
		"command": "UPLOAD", "src_locations": []string{local}, "parallel": 1, "sourceCompression": compression,
		"autoCompress": o.flag("AUTO_COMPRESS", true), "overwrite": o.flag("OVERWRITE", false),
		"stageInfo": object{"locationType": "LOCAL_FS", "location": dir},
	}}
}

func (n *session) get(p *parser) result {
	s, prefix := n.location(p)
	return result{transfer: object{
		"command": "DOWNLOAD", "src_locations": s.matching(prefix, ".*"), "parallel": 1, "localLocation": localPath(p),
		"stageInfo": object{"locationType": "LOCAL_FS", "location": s.dir},
	}}
}

func (n *session) chosenFiles(p *parser) (stage, []string) {
	s, prefix := n.location(p)
	return s, s.matching(prefix, p.options("PATTERN").texts("PATTERN", ".*")[0])
}

func checksum(data []byte) string { return fmt.Sprintf("%x", md5.Sum(data)) }

func (n *session) list(p *parser) result {
	r := texts("name", "size", "md5", "last_modified")
	s, files := n.chosenFiles(p)
	for _, file := range files {
		data, modified := must(s.read(file)), n.now()
		if info, err := os.Stat(filepath.Join(s.dir, file)); err == nil {
			modified = info.ModTime()
		}
		r.add(s.name+"/"+file, len(data), checksum(data), modified.UTC().Format("Mon, 2 Jan 2006 15:04:05 GMT"))
	}
	return r
}

func (n *session) remove(p *parser) result {
	r := texts("name", "result")
	s, files := n.chosenFiles(p)
	for _, file := range files {
		check(os.Remove(filepath.Join(s.dir, file)))
		r.add(s.name+"/"+file, "removed")
	}
	return r
}
