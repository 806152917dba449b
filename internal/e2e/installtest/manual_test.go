package installtest

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/landfall/landfall/internal/e2e/stress"
)

// blocks returns a page's code in a language.
func blocks(page, language string) (code []string) {
	for _, block := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(string(must(os.ReadFile(checkout+"/"+page))), -1) {
		code = append(code, block[1])
	}
	return code
}

func (u user) save(name, text string) { write(filepath.Join(u.folder, name), []byte(text)) }

// want runs a shell command, and matches what it prints and its exit code.
func (u user) want(command, pattern string) {
	u.Helper()
	if got := u.run("sh", "-c", command+" 2>&1; echo exit $?"); !regexp.MustCompile("(?s)" + pattern).MatchString(got) {
		u.Errorf("%s: want %s, got:\n%s", command, pattern, got)
	}
}

func TestTheTutorial(t *testing.T) {
	t.Parallel()
	u := user{t, fromZip(t), t.TempDir()}
	code, orders := blocks("docs/tutorial.md", "go"), blocks("docs/tutorial.md", "json")[0]
	u.save("orders.go", code[0])
	u.save("orders.json", orders)
	u.save("main.go", code[1])
	u.save("orders_test.go", code[2])
	u.install()
	u.run("go", "build", "-o", "shop")
	u.want("./shop run", `orders +done +2 +2 .*exit 0`)
	u.want("./shop run", `orders +done +1 +0 +0 +0 +1 .*exit 0`)
	u.want("./shop status", `orders +ok .*10:00:00.*exit 0`)

	orders = strings.NewReplacer("19.99", "17.99", "2025-03-01T09", "2025-03-02T09").Replace(orders)
	u.save("orders.json", orders)
	u.want("./shop run", `orders +done +2 +0 +1 .*exit 0`)
	u.save("orders.json", strings.ReplaceAll(orders, "17.99", "17.999"))
	u.want("./shop run", `row 1.*id.*amount.*exit 1`)
	u.want("./shop status", `orders +failed .*exit 3`)
	u.save("orders.json", orders)
	u.want("go test -v", `PASS: TestEachOrder.*PASS: TestARetry.*exit 0`)

	for cloud, open := range stress.Size(nil, map[string]string{"bigquery": code[3], "snowflake": code[4]}) {
		main := regexp.MustCompile(`wh, err := duckdb.Open.*\n`).ReplaceAllLiteralString(code[1], open)
		u.save("main.go", strings.ReplaceAll(main, "land/duckdb", "land/"+cloud))
		u.run("go", "mod", "tidy")
		u.run("env", "CGO_ENABLED=0", "go", "build", "-o", "shop")
	}
}

func TestTheExampleThatOpensEachPage(t *testing.T) {
	t.Parallel()
	u := user{t, fromZip(t), t.TempDir()}
	u.save("orders/example.go", blocks("README.md", "go")[0])
	for _, page := range []string{"api", "backfill", "changing", "feeds", "files", "masking", "nested", "streams"} {
		u.save(page+"/example.go", blocks("docs/"+page+".md", "go")[0])
	}
	u.save("pages_test.go", string(must(os.ReadFile("testdata/pages_test.go"))))
	u.install()
	u.want("go test -v .", `(--- PASS.*){9}exit 0`)
}
