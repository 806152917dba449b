package storytest

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/landfall/landfall/internal/e2e/bqdouble"
	"github.com/landfall/landfall/internal/e2e/sfdouble"
)

// loopbackClients is added to package warehouse, so that it never looks for credentials.
const loopbackClients = `package warehouse
import ("context"; "os"; bq "cloud.google.com/go/bigquery"; "cloud.google.com/go/storage"; "google.golang.org/api/option")
import "github.com/landfall/landfall/land/bigquery"
func openDouble(ctx context.Context, opts bigquery.Options) (_ *bigquery.Warehouse, err error) {
	if opts.Clients.BigQuery, err = bq.NewClient(ctx, opts.Project, option.WithEndpoint(os.Getenv("JOBS_URL")), option.WithoutAuthentication()); err != nil {
		return nil, err
	}
	if opts.Clients.Storage, err = storage.NewClient(ctx, option.WithEndpoint(os.Getenv("FILES_URL")), option.WithoutAuthentication()); err != nil {
		return nil, err
	}
	return bigquery.Open(ctx, opts)
}`

func buildTemplate(t *testing.T, name string) (program string) {
	root, dir := must(filepath.Abs("../../..")), t.TempDir()
	before, after, found := strings.Cut(string(must(os.ReadFile(root+"/land/warehouse/warehouse.go"))), "bigquery.Open(")
	if !found || strings.Contains(after, "bigquery.Open(") {
		t.Fatal("package warehouse no longer opens BigQuery in one place")
	}
	replaced := map[string]string{}
	for file, source := range map[string]string{"warehouse.go": before + "openDouble(" + after, "double.go": loopbackClients} {
		replaced[root+"/land/warehouse/"+file] = dir + "/" + file
		must(0, os.WriteFile(dir+"/"+file, []byte(source), 0o600))
	}
	must(0, os.WriteFile(dir+"/overlay.json", must(json.Marshal(map[string]map[string]string{"Replace": replaced})), 0o600))
	build := exec.CommandContext(t.Context(), "go", "build", "-C", root, "-overlay", dir+"/overlay.json", "-o", dir+"/"+name, "./examples/"+name)
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return dir + "/" + name
}

func TestTemplatesSwitchByConfiguration(t *testing.T) {
	for template, wants := range map[string][]string{
		"restapi": {"read 250 tickets, 250 of them new", "read 2 tickets, 0 of them new"},
		"dbsync":  {"orders done 200 200", "orders done 1 0 0 0 1"},
		"cdc":     {"accounts_history: 5 inserted", "accounts_history: 0 inserted"},
	} {
		t.Run(template, func(t *testing.T) {
			t.Parallel()
			program := buildTemplate(t, template)
			bq, sf := bqdouble.Start(t, map[string]bqdouble.Dataset{"core": {}}), sfdouble.Start(t)
			for _, variables := range [][]string{
				{
					"LANDFALL_WAREHOUSE=bigquery", "BIGQUERY_PROJECT=" + bqdouble.Project, "BIGQUERY_DATASET=core", "BIGQUERY_LOCATION=" + bqdouble.Location,
					"BIGQUERY_STAGING_URL=gs://" + bqdouble.Bucket, "JOBS_URL=" + bq.URL(), "FILES_URL=" + bq.Storage.URL(),
				},
				{"LANDFALL_WAREHOUSE=snowflake", "SNOWFLAKE_DSN=" + sf.DSN(), "SNOWFLAKE_STAGE=loads"},
			} {
				for _, want := range wants {
					run := exec.CommandContext(t.Context(), program)
					run.Dir = t.TempDir()
					run.Env = append([]string{"SNOWFLAKE_DISABLE_PLATFORM_DETECTION=true", "SF_DISABLE_MINICORE=true", "HOME=" + run.Dir}, variables...)
					if output, err := run.CombinedOutput(); err != nil || !strings.Contains(strings.Join(strings.Fields(string(output)), " "), want) {
						t.Fatalf("%s: want %q, got %v:\n%s", variables[0], want, err, output)
					}
				}
			}
			if len(bq.Tables()) == 0 || len(sf.Tables()) == 0 {
				t.Errorf("the doubles hold %v and %v", bq.Tables(), sf.Tables())
			}
		})
	}
}
