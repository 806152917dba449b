package dbt

import (
	"fmt"
	"slices"
	"strings"

	"github.com/landfall/landfall/internal/data/nested"
	"github.com/landfall/landfall/internal/sql/loadsql"
	"github.com/landfall/landfall/land"
)

// children returns a model for each child table.
func (m *model) children() (models []*model) {
	lists := nested.ChildrenOf(m.Schema)
	for i, layout := range m.builder.Layout().Children {
		child := &model{Definition: land.Definition{Spec: layout.Spec}, sql: m.sql, parent: m}
		child.opts = Options{Source: m.opts.Source, Model: m.opts.Model + "__" + lists[i].Suffix}
		child.columns = except(layout.Spec.Schema, layout.Carried[len(layout.Carried)-1])
		child.key = slices.Concat(layout.Carried[:layout.Keys], lists[i].Positions.Names())
		if m.live != "" {
			child.live = m.hasLiveParent(layout)
		}
		child.selectColumns()
		models = append(models, child)
	}
	return models
}

func (m *model) hasLiveParent(child loadsql.ChildLayout) string {
	conditions := []string{m.live}
	for _, name := range child.Carried[:child.Keys] {
		conditions = append(conditions, fmt.Sprintf("_lf_parent.%s = _lf_source.%[1]s", m.sql.Ident(name)))
	}
	if m.Partition.Column != "" { // the parent may require a filter, and a query of the model can give it none
		if filter := m.sql.AnyPartition("_lf_parent." + m.sql.Ident(m.Partition.Column)); filter != "" {
			conditions = append(conditions, filter)
		}
	}
	return "EXISTS (SELECT 1 FROM " + parentHole + " AS _lf_parent WHERE " + strings.Join(conditions, " AND ") + ")"
}
