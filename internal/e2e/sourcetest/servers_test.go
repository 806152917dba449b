//go:build unix

// Package sourcetest reads real PostgreSQL and MariaDB servers, which it starts on
// loopback, in a time zone that is not UTC.
package sourcetest

import (
	"database/sql"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	_ "github.com/go-sql-driver/mysql"
	_ "github.com/jackc/pgx/v5/stdlib"

	"github.com/landfall/landfall/land/source"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// server is a running database.
type server struct {
	*testing.T
	db     *sql.DB
	engine source.Engine
	dir    string
	port   string
	dsn    string
}

const nobody = 65534

func newServer(t *testing.T, engine source.Engine) *server {
	s := &server{T: t, engine: engine, dir: must(os.MkdirTemp("", "landfall-"))}
	t.Cleanup(func() { must(0, os.RemoveAll(s.dir)) })
	if os.Geteuid() == 0 {
		must(0, os.Chown(s.dir, nobody, nobody))
	}
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	s.port = fmt.Sprint(listener.Addr().(*net.TCPAddr).Port)
	must(0, listener.Close())
	return s
}

// command never runs as root, which both servers refuse.
func (s *server) command(pattern string, args ...string) *exec.Cmd {
	programs := must(filepath.Glob(pattern))
	if len(programs) == 0 {
		s.Fatalf("%s is not installed: use internal/e2e/run sources", pattern)
	}
	cmd := exec.Command(programs[len(programs)-1], args...)
	cmd.Dir = s.dir
	if os.Geteuid() == 0 {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	return cmd
}

func (s *server) serve(cmd *exec.Cmd, driver, dsn string) {
	log := must(os.Create(filepath.Join(s.TempDir(), "log")))
	cmd.Stderr = log
	must(0, cmd.Start())
	s.db, s.dsn = must(sql.Open(driver, dsn)), dsn
	s.Cleanup(func() {
		_, _, _, _ = s.db.Close(), cmd.Process.Signal(syscall.SIGTERM), cmd.Wait(), log.Close()
	})
	for deadline := time.Now().Add(time.Minute); s.db.Ping() != nil; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatalf("the server did not start: %v\n%s", s.db.Ping(), must(os.ReadFile(log.Name())))
		}
	}
}

func postgres(t *testing.T) *server {
	s := newServer(t, source.Postgres)
	if out, err := s.command("/usr/lib/postgresql/*/bin/initdb", "-D", "data", "-U", "test", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	s.serve(s.command("/usr/lib/postgresql/*/bin/postgres", "-D", "data", "-h", "127.0.0.1", "-p", s.port, "-k", "", "-F", "-c", "timezone=America/Los_Angeles"),
		"pgx", "postgres://test@127.0.0.1:"+s.port+"/postgres?sslmode=disable")
	return s
}

// mariaDB connects with settings that would shift or blur times, if they were relied on.
func mariaDB(t *testing.T) *server {
	s := newServer(t, source.MySQL)
	must(0, s.command("/bin/mkdir", "shop").Run())
	s.serve(s.command("/usr/sbin/mariadbd", "--no-defaults", "--datadir", s.dir, "--socket", filepath.Join(s.dir, "socket"), "--bind-address=127.0.0.1",
		"--port", s.port, "--skip-grant-tables", "--skip-name-resolve", "--default-time-zone=-08:00", "--sql-mode=", "--character-set-server=utf8mb4"),
		"mysql", "test@tcp(127.0.0.1:"+s.port+")/shop?parseTime=true&loc=Asia%2FTokyo")
	return s
}

func (s *server) exec(statements ...string) {
	s.Helper()
	for _, statement := range statements {
		if _, err := s.db.Exec(statement); err != nil {
			s.Fatalf("%s: %v", statement, err)
		}
	}
}

func (s *server) run(name string, test func(*server)) {
	s.Run(name, func(t *testing.T) {
		sub := *s
		sub.T = t
		test(&sub)
	})
}
