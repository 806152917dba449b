package releasetest

import (
	"fmt"

	"github.com/landfall/landfall/internal/e2e/releasetest/pipeline"
	"github.com/landfall/landfall/watermark"
)

// handOver has one build leave loads, tombstones, rejects and staged files, and a second go
// on from them. This tree then takes over from the second, which it may be.
func handOver(s *story, first, second build) {
	s.do(first, sync("a", row(1, 1), row(2, 2), row(3, 3)), committed)
	s.do(first, sync("b", row(3, 3), deletion(2, 5), deletion(9, 5), badRow(4, 6), row(1, 6)), committed)
	s.do(first, load(pipeline.Stage, "c", row(5, 7), badRow(6, 7)), staged)

	expect(s, "the staged load's bad rows", s.do(second, load(pipeline.LoadStaged, "c"), committed).Counts.Rejected, 1)
	expect(s, "rows of a replay", s.do(second, sync("b", row(8, 8)), replayed).Counts.Read, 5)
	late := s.do(second, sync("d", row(2, 4), row(9, 4), row(5, 7), row(7, 8), badRow(8, 8)), committed)
	if s.table.Mode == "upsert" && s.table.Version != nil {
		expect(s, "rows that lost to a delete", late.Counts.Stale, 2)
	}
	s.expectRejects(second, 3)
	administer(s, second)
	s.do(second, load(pipeline.Stage, "e", row(10, 10)), staged)

	s.do(current, load(pipeline.LoadStaged, "e"), committed)
	s.do(current, sync("a", row(11, 11)), committed) // retention has freed the ID
	s.do(current, command("status"), done)
}

func administer(s *story, b build) {
	for _, line := range []string{"status", "history t", "rejects export t"} {
		s.do(b, command(line), done)
	}
	if appends(s.table) {
		s.do(b, command("undo t b -yes"), done)
		s.do(b, sync("b", row(12, 9)), committed)
	}
	if keyed(s.table) {
		s.do(b, command("erase t 1 -yes"), done)
		expect(s, "rows of an erased key", s.mixed.read(pipeline.SQL, "SELECT note FROM t WHERE id = 1"), nil)
	}
	s.expireLedger(b)
}

// inParts returns a load of seven rows that dies after five, and its retry.
func inParts(s *story, call pipeline.Call) (dying, retry pipeline.Request) {
	s.table.CheckpointRows = 2
	retry = pipeline.Request{Call: call, LoadID: "parts", FromMark: true}
	for id := 1; id <= 7; id++ {
		retry.Rows = append(retry.Rows, row(id, id))
	}
	dying = retry
	dying.Rows, dying.Dies = retry.Rows[:5], true
	return dying, retry
}

func finishParts(s *story, call pipeline.Call, first, second build) pipeline.Reply {
	dying, retry := inParts(s, call)
	s.do(first, dying, failed)
	s.expectColumn("id", "1", "2", "3", "4")
	if call == pipeline.Seed {
		s.refused(second, sync("early", row(8, 8)), "seed")
	}
	finished := s.do(second, retry, committed)
	s.expectColumn("id", "1", "2", "3", "4", "5", "6", "7")
	s.do(current, retry, replayed)
	return finished
}

func finishCheckpoints(s *story, first, second build) {
	expect(s, "watermark", finishParts(s, pipeline.Sync, first, second).Watermark, watermark.Int(7).String())
}

func finishSeed(s *story, first, second build) {
	expect(s, "the watermark that the first call took", finishParts(s, pipeline.Seed, first, second).Watermark, watermark.Int(5).String())
}

func badRowIsStoredOnce(s *story) {
	s.alone(s.release, sync("a", row(1, 1), badRow(2, 2)), committed)
	again := s.alone(current, sync("b", badRow(2, 2), row(3, 3), badRow(4, 4)), committed).Counts
	want, stored := "inserted 1, duplicate 1, rejected 1", 2
	if t := s.table; t.Mode == "upsert" && t.Version == nil { // it reads a log, where the same bad row is another change
		want, stored = "inserted 1, duplicate 0, rejected 2", 3
	}
	expect(s, "counts", fmt.Sprint("inserted ", again.Inserted, ", duplicate ", again.Duplicate, ", rejected ", again.Rejected), want)
	s.expectRejects(current, stored)
}
