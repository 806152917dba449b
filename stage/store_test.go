package stage_test

import (
	"testing"

	"github.com/landfall/landfall/internal/tests/storetest"
	"github.com/landfall/landfall/stage"
)

func TestMemory(t *testing.T) { storetest.Run(t, new(stage.Memory)) }

func TestDir(t *testing.T) { storetest.Run(t, stage.Dir(t.TempDir()+"/not yet made")) }
