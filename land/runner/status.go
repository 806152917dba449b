package runner

import (
	"context"
	"fmt"
	"slices"

	"github.com/landfall/landfall/internal/sealed"
	"github.com/landfall/landfall/land"
)

// Status returns the state of the table that a step loads. For a [Func] it is that of the step's own runs.
func (r *Runner) Status(ctx context.Context, step string) (land.Status, error) {
	i := slices.IndexFunc(r.steps, func(s Step) bool { return s.name == step })
	if i < 0 {
		return land.Status{}, fmt.Errorf("runner %s: there is no step %q", r.name, step)
	}
	s := r.steps[i]
	if s.do == nil {
		return s.admin().Status(ctx)
	}
	return sealed.Open(new(s.admin()))(ctx, r.loadID(s, ""))
}
