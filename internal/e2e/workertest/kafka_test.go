package workertest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/landfall/landfall/internal/e2e/processtest/doubles"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/landtest"
	"github.com/landfall/landfall/merge"
)

// A slow consumer lands only when it gives up its partitions, so it is sure to hold messages when it is hit.
const slow, quick = "1h", "100ms"

// consumers runs examples/kafka on a double.
type consumers struct {
	*testing.T
	program string
	broker  *broker
	double  doubles.Endpoints
	table   *land.Table[message]
}

type consumer struct {
	process
	logFile string
}

func (c consumer) log() string { return string(must(os.ReadFile(c.logFile))) }

func buildExample(t *testing.T) (program string) {
	program = filepath.Join(t.TempDir(), "kafka")
	build := exec.CommandContext(t.Context(), "go", "build", "-C", "../../../examples/kafka", "-o", program, ".")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return program
}

func (g consumers) start(name, every string) consumer {
	p := newProcess(g.T, g.program, "-every", every)
	c := consumer{p, filepath.Join(p.cmd.Dir, "log")}
	output := must(os.Create(c.logFile))
	defer func() { must(0, output.Close()) }()
	p.cmd.Stdout, p.cmd.Stderr = output, output
	p.cmd.Env = append(p.cmd.Env, "KAFKA_BROKERS="+g.broker.ListenAddrs()[0], "KAFKA_TOPIC="+topic, "KAFKA_GROUP="+group,
		"LANDFALL_WAREHOUSE=snowflake", "SNOWFLAKE_DSN="+g.double.SnowflakeDSN, "SNOWFLAKE_STAGE=loads/landfall")
	must(0, p.cmd.Start())
	g.Cleanup(func() { g.Logf("the log of consumer %s:\n%s", name, c.log()) })
	return c
}

// landed counts the messages before the ledger's offsets.
func (g consumers) landed() (count int) {
	for _, mark := range must(g.table.Marks(g.Context())) {
		count += int(mark.Int())
	}
	return count
}

// waitForAllBut waits until the ledger lacks no more than some messages.
func (g consumers) waitForAllBut(held int) {
	g.Helper()
	want := len(g.broker.sent) - held
	waitUntil(g.T, fmt.Sprint(want, " messages have landed"), func() bool { return g.landed() >= want })
}

// sendToBoth leaves the slow one of two consumers with half of the new messages read, and not landed.
func (g consumers) sendToBoth() (held int) {
	g.Helper()
	g.broker.waitForMembers(2)
	before := len(g.broker.sent)
	g.broker.send()
	g.broker.waitForReads()
	held = (len(g.broker.sent) - before) / 2
	g.waitForAllBut(held)
	return held
}

func TestKafkaConsumers(t *testing.T) {
	t.Parallel()
	b, double := startBroker(t), doubles.StartSnowflake(t)
	wh := place{Double: double}.openFor(t)
	g := consumers{t, buildExample(t), b, double, must(land.NewTable[message](wh, "page_views", land.Options{Mode: merge.Append{}}))}

	first := g.start("A", slow)
	b.send()
	b.waitForReads()
	second := g.start("B", quick)
	g.waitForAllBut(0)
	t.Logf("B joined, and at the rebalance A landed the %d messages that it had read", len(b.sent))

	held := g.sendToBoth()
	first.kill()
	g.waitForAllBut(0)
	t.Logf("A was killed with %d messages read and not landed, and B landed them", held)

	first = g.start("A, run again", slow)
	held = g.sendToBoth()
	first.signal(syscall.SIGSTOP)
	g.waitForAllBut(0)
	first.signal(syscall.SIGCONT)
	waitUntil(t, "the ledger refuses A", func() bool { return strings.Contains(first.log(), land.ErrConflict.Error()) })
	t.Logf("A was frozen with %d messages until B had landed them, and the ledger then refused its batch", held)

	b.waitForMembers(2)
	b.send()
	b.waitForReads()
	second.kill()
	b.waitForMembers(1)
	b.send()
	b.waitForReads() // so A has read whatever B left, and lands it at the next rebalance
	second = g.start("B, run again", quick)
	g.waitForAllBut(0)
	t.Log("B was killed just after a read, wherever its batch had got to, and was started again")

	held = g.sendToBoth()
	first.signal(syscall.SIGTERM)
	second.signal(syscall.SIGTERM)
	first.waitForSuccess()
	second.waitForSuccess()
	t.Logf("both had SIGTERM, A with %d messages still to land", held)

	landtest.WantRows(t, wh, "page_views", b.sent...)
	if t.Logf("the ledger's offsets cover %d of %d messages", g.landed(), len(b.sent)); g.landed() != len(b.sent) {
		t.Error("want all")
	}
}
