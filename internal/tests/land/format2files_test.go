package land_test

import (
	"path"
	"regexp"
	"testing"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
)

// relabelAsFormat2 makes the staged loads pass for those of that format.
func (p pipeline) relabelAsFormat2() {
	p.Helper()
	for _, name := range p.files() {
		if path.Ext(name) != ".json" {
			continue
		}
		manifest := regexp.MustCompile(`"format": ?3`).ReplaceAll(must(p.store.Get(p.Context(), name)), []byte(`"format":2`))
		p.must(p.store.Delete(p.Context(), []string{name}))
		p.must(p.store.Put(p.Context(), name, manifest))
	}
}

func TestAReplaceThatFormat2ReadFromTheWatermarkIsRefused(t *testing.T) {
	p := newPipeline(t, "id:int64,v:int64", upsert())
	p.sync("1|1", "@int:1").inserted(1)
	replacing := p.as("dump").with(inMode(merge.Replace{}))
	replacing.stage("2|2", "@int:2")
	p.relabelAsFormat2()
	p.wantMention(replacing.loadStaged().failed(land.ErrConflict).err, "earlier release")
	p.wantRows("id", "1")
}

func TestRowsThatFormat2HashedJoinNoneOfAnotherRule(t *testing.T) {
	p := newPipeline(t, "v:int64,body:json", merge.Append{}, cursor("v"))
	p.as("old").stage("1|{}")
	p.relabelAsFormat2()
	p.sync("1|{}").inserted(1)
	p.wantMention(p.as("old").loadStaged().failed(land.ErrConflict).err, "hashes")
}

func TestAFirstLoadThatFormat2StagedKeepsItsRule(t *testing.T) {
	p := newPipeline(t, "v:int64,body:json", merge.Append{}, cursor("v"))
	p.as("old").stage("1|{}")
	p.relabelAsFormat2()
	p.as("old").loadStaged().inserted(1)
	equal(p, "the rule", p.query("SELECT since->>'$.hashes[0].format_2' FROM t__ledger WHERE slot = 0"), []string{"true"})
}

func TestATableThatFormat2LoadedIsSeenToBeEmptied(t *testing.T) {
	p := newPipeline(t, "id:int64,v:int64", upsert(), cursor("v"))
	p.sync("1|1").inserted(1)
	p.exec(`UPDATE t__ledger SET format = 2, state = json_merge_patch(state, '{"witness":null}') WHERE slot = 0; TRUNCATE t`)
	p.sync("2|2").failed(land.ErrTargetLost)
}
