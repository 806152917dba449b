package report

import (
	"bytes"
	_ "embed"
	"fmt"
	"html/template"
	"io"

	"github.com/landfall/landfall/internal/message/termtext"
)

//go:embed page.html
var page string

// WriteHTML writes the report as one page, with no script and no link.
func (r Report) WriteHTML(w io.Writer) error {
	t, err := template.New("page").Parse(page)
	if err != nil {
		return err
	}
	var charts []chart
	for _, s := range r.series() {
		charts = append(charts, s.chart())
	}
	return t.Execute(w, struct {
		Report
		Headline             string
		Notes                []string
		Summaries, Histories []grid
		Charts               []chart
	}{r, r.headline(), r.notes(), r.summaries(), r.histories(), charts})
}

// WriteText writes the report for a terminal.
func (r Report) WriteText(w io.Writer) error {
	var text bytes.Buffer
	if r.Notice != "" {
		fmt.Fprintln(&text, termtext.Clean(r.Notice))
	}
	fmt.Fprintf(&text, "%s\n\nFindings\n", r.headline())
	var findings [][]string
	for _, f := range r.Findings {
		findings = append(findings, []string{string(f.Symptom), f.Table, f.Detail})
	}
	if findings == nil {
		findings = [][]string{{"None."}}
	}
	text.WriteString(termtext.Table(findings...))
	var sparklines [][]string
	for _, s := range r.series() {
		sparklines = append(sparklines, s.sparkline())
	}
	if sparklines != nil {
		fmt.Fprintf(&text, "\nCost per load, oldest first\n%s", termtext.Table(sparklines...))
	}
	for _, g := range append(r.summaries(), r.histories()...) {
		rows := [][]string{g.Columns}
		for _, row := range g.Rows {
			rows = append(rows, row.Cells)
		}
		fmt.Fprintf(&text, "\n%s\n%s", termtext.Clean(g.Title), termtext.Table(rows...))
	}
	for _, note := range r.notes() {
		fmt.Fprintf(&text, "\n%s\n", note)
	}
	_, err := text.WriteTo(w)
	return err
}
