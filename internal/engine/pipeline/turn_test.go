package pipeline

import (
	"testing"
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
