package releasetest

import (
	"maps"
	"slices"
	"testing"

	"github.com/landfall/landfall/internal/e2e/releasetest/pipeline"
	"github.com/landfall/landfall/internal/e2e/stress"
)

func modes() map[string]pipeline.Table {
	id, v := []string{"id"}, []string{"v"}
	return map[string]pipeline.Table{
		"plain append":             {Mode: "append"},
		"keyed append":             {Mode: "append", Key: id},
		"keyed append with cursor": {Mode: "append", Key: id, Cursor: "v"},
		"hashed append":            {Mode: "append", Cursor: "v"},
		"raw":                      {Mode: "raw"},
		"hashed raw":               {Mode: "raw", Cursor: "v"},
		"unversioned upsert":       {Mode: "upsert", Key: id},
		"hard deletes":             {Mode: "upsert", Key: id, Version: v, Cursor: "v", HardDelete: "gone"},
		"soft deletes":             {Mode: "upsert", Key: id, Version: v, Cursor: "v", SoftDelete: "gone"},
		"history":                  {Mode: "history", Key: id, Version: v, Cursor: "v", HardDelete: "gone"},
		"replace":                  {Mode: "replace"},
		"overwrite":                {Mode: "overwrite"},
	}
}

func anyMode(pipeline.Table) bool { return true }

func appends(t pipeline.Table) bool { return t.Mode == "append" || t.Mode == "raw" }

func keyed(t pipeline.Table) bool { return t.Key != nil }

func hashed(t pipeline.Table) bool { return appends(t) && !keyed(t) && t.Cursor != "" }

func hasIdentity(t pipeline.Table) bool { return keyed(t) || hashed(t) }

func hasTombstones(t pipeline.Table) bool { return t.Mode == "upsert" && t.HardDelete != "" }

// plot is a story, and the tables that it can be told of.
type plot struct {
	applies func(pipeline.Table) bool
	play    func(*story)
}

func (p plot) modes() []string {
	tables := modes()
	return slices.DeleteFunc(slices.Sorted(maps.Keys(tables)), func(mode string) bool { return !p.applies(tables[mode]) })
}

func withBookkeeping(s *story) *story {
	s.table.Bookkeeping = "books"
	return s
}

// upgrades hold for every release.
func upgrades() map[string]plot {
	incremental := pipeline.Table.Incremental
	return map[string]plot{
		"plain":                            {anyMode, func(s *story) { handOver(s, s.release, current) }},
		"with Bookkeeping":                 {anyMode, func(s *story) { handOver(withBookkeeping(s), s.release, current) }},
		"during a seed":                    {incremental, func(s *story) { finishSeed(s, s.release, current) }},
		"between checkpoints":              {incremental, func(s *story) { finishCheckpoints(s, s.release, current) }},
		"a bad row is read again":          {hasIdentity, badRowIsStoredOnce},
		"the release added a column":       {hashed, func(s *story) { releaseAddsColumn(s, s.release, s.release) }},
		"the upgrade adds a column":        {hashed, upgradeAddsColumn},
		"the upgrade moves the ledger":     {anyMode, func(s *story) { moveLedger(s, current) }},
		"the upgrade needs new tombstones": {hasTombstones, func(s *story) { replaceTombstones(s, current) }},
	}
}

// mixedHistories are of tables that both releases have written, as in a rollback from format 2 to format 1.
func mixedHistories() map[string]plot {
	incremental := pipeline.Table.Incremental
	return map[string]plot{
		"rollback":                        {anyMode, func(s *story) { handOver(s, format2, format1) }},
		"rollback with Bookkeeping":       {anyMode, func(s *story) { handOver(withBookkeeping(s), format2, format1) }},
		"rollback during a seed":          {incremental, func(s *story) { finishSeed(s, format2, format1) }},
		"rollback between checkpoints":    {incremental, func(s *story) { finishCheckpoints(s, format2, format1) }},
		"rollback, and an option changes": {hasIdentity, changeIsNoticed},
		"the rollback added a column":     {hashed, func(s *story) { releaseAddsColumn(s, format2, format1) }},
		"format 2 moved the ledger":       {anyMode, func(s *story) { moveLedger(s, format2) }},
		"format 2 made new tombstones":    {hasTombstones, func(s *story) { replaceTombstones(s, format2) }},
	}
}

// refusals show that the build of format 1 changes nothing of what this tree has written.
func refusals() map[string]plot {
	return map[string]plot{
		"a new table":       {anyMode, func(s *story) { format1IsBarredByAnyLoad(s, current) }},
		"an upgraded table": {anyMode, func(s *story) { format1IsBarredByAnyLoad(s, format1) }},
		"a staged load":     {anyMode, format1RefusesStagedFiles},
	}
}

func TestRelease(t *testing.T) {
	programs := buildPrograms(t)
	playAll := func(group string, release build, plots map[string]plot) {
		for i, name := range slices.Sorted(maps.Keys(plots)) {
			p := plots[name]
			chosen := p.modes()
			if name != "plain" && !stress.Full() { // CI takes each mode through the plain upgrade, and each other plot in one mode
				chosen = chosen[i%len(chosen):][:1]
			}
			for _, mode := range chosen {
				t.Run(group+"/"+name+"/"+mode, func(t *testing.T) {
					t.Parallel()
					p.play(newStory(t, programs, release, modes()[mode]))
				})
			}
		}
	}
	for _, release := range releases() {
		playAll("upgrade from "+string(release), release, upgrades())
	}
	playAll("upgrade from both", format1, mixedHistories())
	playAll("format 1 refuses", format1, refusals())
}
