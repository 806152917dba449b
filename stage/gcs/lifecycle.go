package gcs

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"slices"

	"cloud.google.com/go/storage"
)

// AddLifecycleRule makes the bucket delete the store's files once they are this
// many days old, or 14 if days is zero. That clears up after killed loads. It
// replaces an earlier such rule for this prefix, and keeps all others.
//
// It is for an administrator: it needs storage.buckets.update, which a loader
// should not have.
func (s *Store) AddLifecycleRule(ctx context.Context, days int) error {
	if s.at.Prefix == "" || days < 0 {
		return errors.New("gcs: a lifecycle rule needs days that are not negative, and a prefix, or it would empty the whole bucket")
	}
	attrs, err := s.bucket.Attrs(ctx)
	if err != nil {
		return s.describe("", err)
	}
	rules := slices.DeleteFunc(attrs.Lifecycle.Rules, func(r storage.LifecycleRule) bool {
		return reflect.DeepEqual(r, s.rule(r.Condition.AgeInDays))
	})
	// An update replaces every rule, so it must not pass over another's change.
	_, err = s.bucket.If(storage.BucketConditions{MetagenerationMatch: attrs.MetaGeneration}).Update(ctx,
		storage.BucketAttrsToUpdate{Lifecycle: &storage.Lifecycle{Rules: append(rules, s.rule(int64(cmp.Or(days, 14))))}})
	return s.describe("", err)
}

func (s *Store) rule(days int64) storage.LifecycleRule {
	return storage.LifecycleRule{
		Action:    storage.LifecycleAction{Type: storage.DeleteAction},
		Condition: storage.LifecycleCondition{AgeInDays: days, MatchesPrefix: []string{s.at.Prefix}},
	}
}
