package faulttest

import (
	"testing"

	"github.com/landfall/landfall/internal/tests/suite"
)

func TestConformance(t *testing.T) {
	suite.RunAndCheckShapes(t, suite.Options{Open: openForStress, OtherSchema: "other"})
}
