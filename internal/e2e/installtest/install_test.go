package installtest

import (
	"debug/buildinfo"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/landfall/landfall/internal/e2e/stress"
)

func TestTemplates(t *testing.T) {
	for name, from := range map[string]origin{"zip": fromZip(t), "git": fromGit(t)} {
		for template, wants := range map[string][]string{
			"restapi": {"read 250 tickets, 250 of them new", "read 2 tickets, 0 of them new"},
			"dbsync":  {"orders done 200 200", "orders done 1 0 0 0 1"},
			"cdc":     {"accounts_history: 5 inserted", "accounts_history: 0 inserted"},
			"sqlonly": {"MERGE INTO"},
			"smoke":   {"passed, 0 failed, 0 unknown"},
		} {
			t.Run(template+" from "+name, func(t *testing.T) {
				if template != "sqlonly" { // which is the quickest to build
					stress.OnlyInFull(t, "templates")
				}
				t.Parallel()
				u := user{t, from, t.TempDir()}
				must(0, os.CopyFS(u.folder, os.DirFS(checkout+"/examples/"+template)))
				u.install()
				for _, want := range wants {
					if got := u.run("go", "run", "."); !strings.Contains(strings.Join(strings.Fields(got), " "), want) {
						t.Errorf("want %q, got:\n%s", want, got)
					}
				}
			})
		}
	}
}

const userOfOneCloud = `package main
import (%[1]q; _ "%[2]s/land/source"; _ "%[2]s/land/cli"; _ "%[2]s/land/dbt"; _ "%[2]s/land/reconcile"; _ "%[2]s/audit/report")
func main() { println(%[3]s.Open) }
`

const testWithoutCgo = `package main
import ("testing"; "%[1]s/land"; "%[1]s/land/landtest"; "%[1]s/merge"; "%[1]s/typemap")
func TestLoad(t *testing.T) {
	type Row struct{ ID int64 }
	wh := landtest.NewRecorder(t, typemap.BigQuery)
	table, _ := land.NewTable[Row](wh, "rows", land.Options{Mode: merge.Append{}})
	if _, err := table.Load(t.Context(), land.Rows(Row{1}), nil); err != nil { t.Fatal(err) }
	landtest.WantGiven(t, wh.Loads("rows")[0], Row{1})
}
`

// Snowflake's driver brings its own clients for S3 and Azure.
func TestOneCloudNeedsNoOtherAndNoCgo(t *testing.T) {
	stress.OnlyInFull(t, "templates")
	const forTestsAndExamples = "duckdb|jackc/|pgregory.net|retryablehttp|franz-go"
	from := fromZip(t)
	for cloud, modules := range map[string]struct{ wanted, unwanted string }{
		"bigquery":  {"cloud.google.com/go/bigquery", "snowflake|aws|Azure|duckdb"},
		"snowflake": {"gosnowflake", "cloud.google.com/go/|google.golang.org/api|duckdb"},
	} {
		t.Run(cloud, func(t *testing.T) {
			t.Parallel()
			u := user{t, from, t.TempDir()}
			write(u.folder+"/main.go", fmt.Appendf(nil, userOfOneCloud, landfall+"/land/"+cloud, landfall, cloud))
			write(u.folder+"/main_test.go", fmt.Appendf(nil, testWithoutCgo, landfall))
			u.install()
			// A module whose code is downloaded has a sum of its own, beside that of its go.mod.
			downloaded := regexp.MustCompile(`(?m)^\S*(` + forTestsAndExamples + `)\S* [^/ ]+ `)
			if found := downloaded.FindAllString(string(must(os.ReadFile(u.folder+"/go.sum"))), -1); found != nil {
				t.Errorf("go mod tidy downloads %q", found)
			}
			u.run("env", "CGO_ENABLED=0", "go", "test")
			u.run("env", "CGO_ENABLED=0", "go", "build", "-o", "program")
			var linked string
			for _, dependency := range must(buildinfo.ReadFile(u.folder + "/program")).Deps {
				linked += dependency.Path + "\n"
			}
			if !strings.Contains(linked, modules.wanted) || regexp.MustCompile(modules.unwanted).MatchString(linked) {
				t.Errorf("it links:\n%s", linked)
			}
		})
	}
}

func TestAllButDuckDBNeedsNoCgo(t *testing.T) {
	stress.OnlyInFull(t, "templates")
	const script = `go list -f '{{if .GoFiles}}{{.ImportPath}}{{end}}' ./... | grep -v -e /duckdb -e /examples/ |
		CGO_ENABLED=0 xargs go build ./examples/restapi ./examples/cdc ./examples/sqlonly`
	build := exec.CommandContext(t.Context(), "bash", "-o", "pipefail", "-c", script)
	build.Dir = checkout
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}

func TestDeploymentFilesParse(t *testing.T) {
	for name, key := range map[string]string{"service": "spec", "workflow": "main", "scheduler": "--schedule"} {
		var document map[string]yaml.Node
		err := yaml.Unmarshal(must(os.ReadFile(checkout+"/examples/restapi/deploy/"+name+".yaml")), &document)
		if _, found := document[key]; !found {
			t.Errorf("%s has no %s: %v", name, key, err)
		}
	}
}
