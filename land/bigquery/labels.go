package bigquery

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/landfall/landfall/audit"
)

const (
	maxLabels      = 64
	maxLabelLength = 63
	stepLabel      = "step"
)

// Label returns the value under which a load ID, pipeline or environment
// appears in job labels. That is the text itself if BigQuery takes it, and
// otherwise a readable part of it and a hash, so that two texts stay distinct.
func Label(text string) string {
	if validLabel(text) {
		return text
	}
	readable := strings.Map(func(r rune) rune {
		if r = unicode.ToLower(r); r < utf8.RuneSelf && !refusedInLabel(r) {
			return r
		}
		return '_'
	}, text)
	sum := sha256.Sum256([]byte(text))
	return fmt.Sprintf("%.46s-%x", readable, sum[:8])
}

func refusedInLabel(r rune) bool {
	return r != '_' && r != '-' && !unicode.In(r, unicode.Ll, unicode.Lo, unicode.N)
}

func validLabel(text string) bool {
	return len(text) <= maxLabelLength && !strings.ContainsFunc(text, refusedInLabel)
}

// labelsOf refuses a user's label rather than alter it.
func labelsOf(tag audit.Tag) (map[string]string, error) {
	labels := map[string]string{
		"pipeline": Label(tag.Pipeline), "env": Label(tag.Env),
		"load_id": Label(tag.LoadID), "attempt": Label(tag.Attempt), stepLabel: "",
	}
	for key, value := range tag.Labels {
		first, _ := utf8.DecodeRuneInString(key)
		if _, taken := labels[key]; taken {
			return nil, fmt.Errorf("bigquery: the label %q is Landfall's own", key)
		}
		if !unicode.IsLetter(first) || !validLabel(key) || !validLabel(value) {
			return nil, fmt.Errorf("bigquery: label %.70q=%.70q: use at most %d bytes of lower-case letters, digits, _ and -, and start the key with a letter",
				key, value, maxLabelLength)
		}
		labels[key] = value
	}
	if len(labels) > maxLabels {
		return nil, fmt.Errorf("bigquery: %d labels, Landfall's included, are over the limit of %d", len(labels), maxLabels)
	}
	return labels, nil
}
