"""Finds the conditions that can eliminate a table's partitions."""

from collections.abc import Iterator

from sqlglot import exp

COMPARISONS = (exp.EQ, exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Between, exp.In, exp.Is)
TRUNCATIONS = (exp.Date, exp.DateTrunc, exp.DatetimeTrunc, exp.TimestampTrunc)


def constant_filters(table: exp.Table) -> dict[str, list[exp.Expression]]:
    """Returns, by column, each conjunct that compares only that column with constants."""
    filters: dict[str, list[exp.Expression]] = {}
    for condition in conditions(table):
        for conjunct in conjuncts(condition):
            columns = list(conjunct.find_all(exp.Column))
            if len({c.name.lower() for c in columns}) != 1 or conjunct.find(exp.Select):
                continue
            if all(c.table in ("", table.alias_or_name) and is_compared(c) for c in columns):
                bare = conjunct.transform(lambda n: exp.Column(this=n.this.copy()) if isinstance(n, exp.Column) else n)
                filters.setdefault(columns[0].name.lower(), []).append(bare)
    return filters


def conditions(table: exp.Table) -> Iterator[exp.Expression]:
    owner = table.find_ancestor(exp.Select, exp.Merge, exp.Update, exp.Delete)
    if isinstance(owner, exp.Merge):
        if table is owner.this and not any(when.args.get("source") for when in owner.find_all(exp.When)):
            yield owner.args["on"]
    elif owner:
        if where := owner.args.get("where"):
            yield where.this
        for join in owner.args.get("joins") or []:
            if join.args.get("on") and (not join.side or (join.side == "LEFT" and join.this is table)):
                yield join.args["on"]


def conjuncts(condition: exp.Expression) -> Iterator[exp.Expression]:
    while isinstance(condition, exp.Paren):
        condition = condition.this
    if isinstance(condition, exp.And):
        yield from conjuncts(condition.left)
        yield from conjuncts(condition.right)
    else:
        yield condition


def is_compared(column: exp.Column) -> bool:
    parent = column.parent
    if isinstance(parent, TRUNCATIONS):
        parent = parent.parent
    return isinstance(parent, COMPARISONS)
