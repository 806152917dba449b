package pipeline

import (
	"testing"

	"github.com/landfall/landfall/watermark"
)

func TestATurnEndsWhenTheProgramComesBackToATable(t *testing.T) {
	turn := newTurn(3)
	for _, table := range []int{0, 0, 1, 1} {
		if turn.comesBackTo(table) {
			t.Fatalf("the turn ended before table %d", table)
		}
		turn.note(table)
		turn.count(1)
	}
	if !turn.comesBackTo(0) || turn.comesBackTo(2) || turn.hasReachedAll() || !turn.isUnfinished() || turn.runRows != 2 {
		t.Errorf("after two tables of three, the turn is %+v", turn)
	}
	turn.restart()
	if turn.comesBackTo(0) || turn.isUnfinished() {
		t.Errorf("after its end, the turn is %+v", turn)
	}
}

func TestOnlyAFirstTurnOfOneTableWaitsForAnother(t *testing.T) {
	turn := newTurn(2)
	for _, want := range []bool{true, false} {
		turn.note(0)
		turn.count(1)
		if turn.isUnfinished() != want {
			t.Errorf("the turn %+v is unfinished: %t", turn, !want)
		}
		turn.restart()
	}
}

func TestWhichMarksMayBeBehind(t *testing.T) {
	for _, c := range []struct {
		own, other watermark.Mark
		want       bool
	}{
		{watermark.Int(1), watermark.Int(2), true},
		{watermark.Int(2), watermark.Int(2), false},
		{watermark.Int(3), watermark.Int(2), false},
		{watermark.Mark{}, watermark.Token("b"), true},
		{watermark.Token("c"), watermark.Token("b"), true},
		{watermark.Int(1), watermark.Token("b"), true},
	} {
		if got := mayBeBehind(c.own, c.other); got != c.want {
			t.Errorf("%s may be behind %s: got %t", c.own, c.other, got)
		}
	}
}
