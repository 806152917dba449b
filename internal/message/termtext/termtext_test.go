package termtext

import "testing"

func TestNoCellBreaksALineOrSteersTheTerminal(t *testing.T) {
	got := Table([]string{"ID", "NOTE"}, []string{"größer", "a\tb\n"}, []string{"2", "\x1b[2J"})
	want := `ID      NOTE
größer  "a\tb\n"
2       "\x1b[2J"
`
	if got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}
