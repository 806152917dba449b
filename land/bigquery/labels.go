package bigquery

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/landfall/landfall/audit"
	"github.com/landfall/landfall/internal/cloud/bqlabel"
)

const stepLabel = "step"

// Label returns the value under which a load ID, pipeline or environment
// appears in job labels. That is the text itself if BigQuery takes it, and
// otherwise a readable part of it and a hash, so that two texts stay distinct.
func Label(text string) string {
	if bqlabel.Valid(text) {
		return text
	}
	readable := strings.Map(func(r rune) rune {
		if r = unicode.ToLower(r); r < utf8.RuneSelf && !bqlabel.Refuses(r) {
			return r
		}
		return '_'
	}, text)
	sum := sha256.Sum256([]byte(text))
	return fmt.Sprintf("%.46s-%x", readable, sum[:8])
}

func labelsOf(tag audit.Tag) (map[string]string, error) {
	labels := map[string]string{
		"pipeline": Label(tag.Pipeline), "env": Label(tag.Env),
		"load_id": Label(tag.LoadID), "attempt": Label(tag.Attempt), stepLabel: "",
	}
	for key, value := range tag.Labels {
		if _, taken := labels[key]; taken {
			return nil, fmt.Errorf("bigquery: the label %q is Landfall's own", key)
		}
		labels[key] = value
	}
	if err := bqlabel.Check(labels); err != nil {
		return nil, fmt.Errorf("bigquery: %w", err)
	}
	return labels, nil
}
