package suite

import (
	"testing"

	"github.com/landfall/landfall/typemap"
)

func TestEachDriverTestExists(t *testing.T) {
	topics := allTopics(Options{OtherSchema: "other"})
	for _, topicName := range driverTopics() {
		if len(topics[topicName]) == 0 {
			t.Errorf("there is no topic %s", topicName)
		}
	}
	for topicName, names := range driverTests() {
		for _, name := range names {
			if topics[topicName][name] == nil {
				t.Errorf("%s has no test %q", topicName, name)
			}
		}
	}
}

func TestAShapeHasNoNamesOrLiterals(t *testing.T) {
	for dialect, sql := range map[typemap.Dialect]string{
		typemap.DuckDB:    `SELECT "ID", t."A""OR" FROM "T" t WHERE 'IT''S \' IN (SELECT 'AND')`,
		typemap.Snowflake: `SELECT "ID" FROM "T" t WHERE 'IT\'S "' IN (SELECT 'AND')`,
		typemap.BigQuery:  "SELECT `ID` FROM `T\\`OR` t WHERE 'IT\\'S' IN (SELECT 'AND')",
	} {
		if got, want := newShapeReader(dialect).keywords(sql), "FROM IN SELECT WHERE"; got != want {
			t.Errorf("%s: got %q, want %q", sql, got, want)
		}
	}
}
