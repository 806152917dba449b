package storytest

import (
	"bufio"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	bq "google.golang.org/api/bigquery/v2"

	"github.com/landfall/landfall/audit"
	"github.com/landfall/landfall/internal/e2e/bqdouble"
	"github.com/landfall/landfall/internal/e2e/sfdouble"
	"github.com/landfall/landfall/land/snowflake"
	"github.com/landfall/landfall/stage/gcs"
)

// smokeClients joins each package that opens BigQuery, so that none looks for credentials.
const smokeClients = `
import ("context"; "os"; bq "cloud.google.com/go/bigquery"; "cloud.google.com/go/bigquery/storage/managedwriter"; "cloud.google.com/go/storage")
import ("google.golang.org/api/option"; "google.golang.org/grpc"; "google.golang.org/grpc/credentials/insecure")
import "github.com/landfall/landfall/land/bigquery"
func openDouble(ctx context.Context, opts bigquery.Options) (_ *bigquery.Warehouse, err error) {
	if opts.Clients.BigQuery, err = bq.NewClient(ctx, opts.Project, option.WithEndpoint(os.Getenv("JOBS_URL")), option.WithoutAuthentication()); err != nil {
		return nil, err
	}
	if opts.Clients.Storage, err = storage.NewClient(ctx, option.WithEndpoint(os.Getenv("FILES_URL")), option.WithoutAuthentication()); err != nil {
		return nil, err
	}
	if opts.Clients.Write, err = managedwriter.NewClient(ctx, opts.Project, option.WithEndpoint(os.Getenv("WRITE_ADDRESS")), option.WithoutAuthentication(),
		option.WithGRPCDialOption(grpc.WithTransportCredentials(insecure.NewCredentials()))); err != nil {
		return nil, err
	}
	return bigquery.Open(ctx, opts)
}`

func buildSmoke(t *testing.T) (program string) {
	root, dir, replaced := must(filepath.Abs("../../..")), t.TempDir(), map[string]string{}
	for name, folder := range map[string]string{"warehouse": root + "/land/warehouse", "main": root + "/examples/smoke"} {
		sources := map[string]string{folder + "/double.go": "package " + name + smokeClients}
		for _, file := range must(filepath.Glob(folder + "/*.go")) {
			if source := string(must(os.ReadFile(file))); strings.Contains(source, "bigquery.Open(") {
				sources[file] = strings.ReplaceAll(source, "bigquery.Open(", "openDouble(")
			}
		}
		if len(sources) == 1 {
			t.Fatalf("%s no longer calls bigquery.Open by that name", folder)
		}
		for file, source := range sources {
			replaced[file] = dir + "/" + name + "_" + filepath.Base(file)
			must(0, os.WriteFile(replaced[file], []byte(source), 0o600))
		}
	}
	must(0, os.WriteFile(dir+"/overlay.json", must(json.Marshal(map[string]map[string]string{"Replace": replaced})), 0o600))
	build := exec.CommandContext(t.Context(), "go", "build", "-C", root, "-overlay", dir+"/overlay.json", "-o", dir+"/smoke", "./examples/smoke")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return dir + "/smoke"
}

// smokeRun is a run of the program and what it must give.
type smokeRun struct {
	program string
	// interruptAfter is the start of the line at which it gets Ctrl-C.
	interruptAfter string
	exitCode       int
	lines          []string
}

func (r smokeRun) with(t *testing.T, variables ...string) {
	run := exec.CommandContext(t.Context(), r.program)
	run.Dir = t.TempDir()
	temporary := t.TempDir()
	run.Env = append([]string{"SNOWFLAKE_DISABLE_PLATFORM_DETECTION=true", "SF_DISABLE_MINICORE=true", "HOME=" + t.TempDir(), "TMPDIR=" + temporary}, variables...)
	var printed, logged strings.Builder
	run.Stderr = &logged
	lines := bufio.NewScanner(must(run.StdoutPipe()))
	must(0, run.Start())
	for lines.Scan() {
		line := strings.Join(strings.Fields(lines.Text()), " ")
		printed.WriteString(line + "\n")
		if r.interruptAfter != "" && strings.HasPrefix(line, r.interruptAfter) {
			must(0, run.Process.Signal(os.Interrupt))
		}
	}
	if err := errors.Join(lines.Err(), run.Wait()); run.ProcessState.ExitCode() != r.exitCode {
		t.Errorf("want exit status %d, got %v", r.exitCode, err)
	}
	t.Logf("\n%s%s", &printed, &logged)
	reports := must(filepath.Glob(run.Dir + "/*"))
	if len(reports) != 1 {
		t.Fatalf("want one report, got %q", reports)
	}
	report := strings.Join(strings.Fields(string(must(os.ReadFile(reports[0])))), " ")
	for _, line := range r.lines {
		if !regexp.MustCompile("(?m)^"+line).MatchString(printed.String()) || !regexp.MustCompile(line).MatchString(report) {
			t.Errorf("the output or the report lacks %q", line)
		}
	}
	if strings.Contains(printed.String()+logged.String()+report, "secret") { // the Snowflake double's password
		t.Errorf("the password is shown:\n%s", report)
	}
	if left := must(os.ReadDir(temporary)); len(left) > 0 {
		t.Errorf("left the local files %v", left)
	}
}

func (r smokeRun) onBigQuery(t *testing.T, faults ...bqdouble.Fault) {
	t.Parallel()
	double, bucket := bqdouble.Start(t, map[string]bqdouble.Dataset{"core": {}}), "gs://"+bqdouble.Bucket
	for _, fault := range faults {
		double.Inject(fault)
	}
	r.with(t, "LANDFALL_WAREHOUSE=bigquery", "BIGQUERY_PROJECT="+bqdouble.Project, "BIGQUERY_DATASET=core", "BIGQUERY_LOCATION="+bqdouble.Location,
		"BIGQUERY_STAGING_URL="+bucket+"/landfall", "JOBS_URL="+double.URL(), "FILES_URL="+double.Storage.URL(), "WRITE_ADDRESS="+double.Write.Address())
	if files := must(must(gcs.New(double.Storage.Client(t), bucket)).List(t.Context(), "")); len(files)+len(double.Tables()) > 0 {
		t.Errorf("left %v and %v", double.Tables(), files)
	}
}

func (r smokeRun) onSnowflake(t *testing.T, faults ...sfdouble.Fault) {
	t.Parallel()
	double := sfdouble.Start(t)
	for _, fault := range faults {
		double.Inject(fault)
	}
	r.with(t, "LANDFALL_WAREHOUSE=snowflake", "SNOWFLAKE_DSN="+double.DSN(), "SNOWFLAKE_STAGE=loads/landfall")
	wh := must(snowflake.Open(t.Context(), snowflake.Options{DSN: double.DSN(), Stage: "loads"}))
	session := must(wh.Connect(t.Context(), audit.Tag{}, new(audit.Log)))
	if files := must(session.Store().List(t.Context(), "")); len(files)+len(double.Tables()) > 0 {
		t.Errorf("left %v and %v", double.Tables(), files)
	}
	must(0, errors.Join(session.Close(t.Context()), wh.Close()))
}

func TestSmoke(t *testing.T) {
	program := buildSmoke(t)
	t.Run("BigQuery", func(t *testing.T) {
		smokeRun{program: program, lines: []string{
			"ok types: json", "ok race: two transactions", "n/a race: lock wait", "ok cost: pruning", "ok cost: cap MaxBytesBilled caps each statement",
			"ok staging: storage write", "ok cleanup", "31 passed, 0 failed, 0 unknown, 5 not applicable",
		}}.onBigQuery(t)
	})
	t.Run("Snowflake", func(t *testing.T) {
		smokeRun{program: program, lines: []string{
			"ok types: json", "ok race: lock wait", "n/a race: two transactions", "ok errors: lost session", "ok source: changes",
			"unknown cost: pruning not established", // the double has no micro-partitions
			"ok cleanup", "31 passed, 0 failed, 1 unknown, 4 not applicable",
		}}.onSnowflake(t)
	})
	t.Run("BigQuery without a right", func(t *testing.T) {
		smokeRun{program: program, exitCode: 1, lines: []string{
			"FAIL rights: tables Cause: .*Access Denied.* Cure: .*roles/bigquery.dataEditor", "unknown mode: raw not run", "ok cleanup removed 1 tables",
		}}.onBigQuery(t, bqdouble.Fault{
			Match: func(j *bq.Job) bool { return strings.HasPrefix(j.Configuration.Query.Query, "UPDATE") },
			Fail:  &bqdouble.Failure{Code: 403, Reason: "accessDenied", Message: "Access Denied"},
		})
	})
	t.Run("Snowflake quoting the password", func(t *testing.T) {
		smokeRun{program: program, exitCode: 1, lines: []string{`FAIL rights: files Cause: .*refused for \[hidden\].* Cure: .*READ and WRITE`, "ok cleanup"}}.
			onSnowflake(t, sfdouble.Fault{Holding: "PUT ", Fail: &sfdouble.Failure{Number: 3001, State: "42501", Message: "refused for secret"}})
	})
	interrupted := smokeRun{program: program, interruptAfter: "ok types: numbers", exitCode: 1, lines: []string{
		"unknown table: describe not run: interrupted", "ok cleanup", `\d+ passed, 0 failed`, "The run was interrupted",
	}}
	t.Run("BigQuery interrupted", func(t *testing.T) { interrupted.onBigQuery(t) })
	t.Run("Snowflake interrupted", func(t *testing.T) { interrupted.onSnowflake(t) })
}
