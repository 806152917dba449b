"""Finds the correlated subqueries that Snowflake cannot turn into a join."""

from collections.abc import Iterator

from sqlglot import exp

COMPARISONS = (exp.EQ, exp.NEQ, exp.GT, exp.GTE, exp.LT, exp.LTE, exp.NullSafeEQ, exp.Between, exp.In, exp.Is)


def has_unplannable_filter(tree: exp.Expression) -> bool:
    """The filter of an EXISTS may read the outer row only in comparisons of its bare columns, joined by AND and OR."""
    for exists in tree.find_all(exp.Exists):
        where = exists.this.args.get("where")
        own = {source.alias_or_name for source in exists.find_all(exp.Table, exp.Subquery)}
        for term in terms(where.this) if where else ():
            outer = [column for column in term.find_all(exp.Column) if column.table and column.table not in own]
            if outer and not (isinstance(term, COMPARISONS) and all(column.parent is term for column in outer)):
                return True
    return False


def terms(condition: exp.Expression) -> Iterator[exp.Expression]:
    if isinstance(condition, exp.Paren):
        yield from terms(condition.this)
    elif isinstance(condition, (exp.And, exp.Or)):
        yield from terms(condition.left)
        yield from terms(condition.right)
    else:
        yield condition
