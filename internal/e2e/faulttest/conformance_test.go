package faulttest

import (
	"testing"

	"github.com/landfall/landfall/internal/tests/suite"
)

func TestConformance(t *testing.T) {
	suite.Run(t, suite.Options{Open: openForStress, OtherSchema: "other"})
}
