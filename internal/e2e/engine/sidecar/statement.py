"""Turns one statement into DuckDB's SQL, and reports the facts that a warehouse's rules need."""

import re
from dataclasses import dataclass, field

from sqlglot import exp

from correlation import has_unplannable_filter
from literals import parse
from nested import convert_assigned, rewrite_bigquery, rewrite_snowflake
from pruning import constant_filters


@dataclass(frozen=True)
class Context:
    dialect: str
    catalog: str
    schema: str
    conversions: dict[str, str]


@dataclass
class Table:
    catalog: str
    schema: str
    table: str
    written: str
    filters: dict[str, list[str]]


@dataclass
class Column:
    name: str
    type: str
    required: bool = False
    collation: str | None = None
    description: str = ""
    members: list["Column"] | None = None


@dataclass
class Statement:
    """Mirrors engine.Statement, which documents the fields."""

    kind: str
    sql: str = ""
    target: Table | None = None
    sources: list[Table] = field(default_factory=list)
    columns: list[Column] = field(default_factory=list)
    options: dict[str, str] = field(default_factory=dict)
    clauses: list[str] = field(default_factory=list)
    ambiguity: str = ""
    unplannable: bool = False


def describe(sql: str, context: Context) -> Statement:
    tree = parse(sql, context.dialect)
    if context.dialect == "snowflake":
        for identifier in tree.find_all(exp.Identifier):
            identifier.set("this", identifier.name if identifier.quoted else identifier.name.upper())
    statement = Statement(kind="select" if isinstance(tree, exp.Query) else tree.key)
    statement.unplannable = has_unplannable_filter(tree)
    target = None if statement.kind == "select" else tree.find(exp.Table)
    if isinstance(tree, (exp.Create, exp.Alter, exp.Drop)):
        describe_definition(tree, statement, context)
    ctes = {cte.alias for cte in tree.find_all(exp.CTE)}
    tables = [t for t in tree.find_all(exp.Table) if t.name and (t.db or t.name not in ctes)]
    for node, table in [(t, describe_table(t, context)) for t in tables]:
        if node is target:
            statement.target = table
        else:
            statement.sources.append(table)
        relocate(node, table, keep_name=node is not target or statement.kind != "insert")
    if context.dialect == "snowflake":
        keep_case(tree)
    if isinstance(tree, exp.Merge):
        describe_merge(tree, statement, context)
    if isinstance(tree, exp.Create):
        statement.sql = duckdb(tree.expression, context) if tree.expression else ""
    elif isinstance(tree, (exp.Query, exp.Insert, exp.Update, exp.Delete, exp.Merge)):
        if context.conversions:
            convert_assigned(tree, context.conversions, lambda value: duckdb(value, context))
        statement.sql = duckdb(tree, context)
    return statement


def keep_case(tree: exp.Expression) -> None:
    """DuckDB ignores case, so a name with lower-case letters is respelled, as engine.CaseSensitive does."""
    for identifier in tree.find_all(exp.Identifier):
        is_table = isinstance(identifier.parent, exp.Table)
        if not is_table and re.search("[a-z]", identifier.name):
            identifier.set("this", "#" + identifier.name.encode().hex())


def describe_table(node: exp.Table, context: Context) -> Table:
    filters = {name: [duckdb(c, context) for c in found] for name, found in constant_filters(node).items()}
    written = ".".join(part.name for part in node.parts)
    return Table(node.catalog or context.catalog, node.db or context.schema, node.name, written, filters)


def relocate(node: exp.Table, table: Table, keep_name: bool) -> None:
    """Points at the DuckDB table, named as engine.Name.Physical names it."""
    if keep_name and not node.alias:
        node.set("alias", exp.TableAlias(this=exp.to_identifier(node.name, quoted=True)))
    node.set("this", exp.to_identifier("t" + f"{table.catalog}\n{table.schema}\n{table.table}".encode().hex()))
    node.set("db", None)
    node.set("catalog", None)
    node.meta.clear()


def describe_definition(tree: exp.Expression, statement: Statement, context: Context) -> None:
    statement.kind += " " + str(tree.args.get("kind")).lower()
    for flag in ("exists", "replace"):
        if tree.args.get(flag):
            statement.options[flag] = "true"
    for column in tree.find_all(exp.ColumnDef, exp.AlterColumn, bfs=False):
        if column.find_ancestor(exp.DataType):
            continue
        statement.columns.append(describe_column(column, context))
        statement.clauses.append("add" if isinstance(column, exp.ColumnDef) else "retype")
        if column.find(exp.AutoIncrementColumnConstraint, exp.GeneratedAsIdentityColumnConstraint):
            statement.options["identity"] = column.name
        if column.args.get("exists"):
            statement.options["column exists"] = "true"
    for option in tree.find_all(exp.Property, exp.Cluster):
        if option.find_ancestor(exp.ColumnDef):
            continue
        if isinstance(option, exp.PartitionedByProperty):
            statement.options["partition"] = next(option.find_all(exp.Identifier)).name
            unit = option.this.args.get("unit")
            statement.options["unit"] = "RANGE" if isinstance(option.this, exp.RangeBucket) else unit.name if unit else "DAY"
        elif isinstance(option, exp.Cluster):
            statement.options["cluster"] = ",".join(c.name for c in option.find_all(exp.Column, bfs=False))
        elif isinstance(option, exp.TemporaryProperty):
            statement.options["temporary"] = "true"
        elif isinstance(option, exp.TransientProperty):
            statement.options["transient"] = "true"
        elif isinstance(option, exp.SchemaCommentProperty):
            set_option(statement, "description", option.this)
        elif value := option.args.get("value"):
            set_option(statement, option.name.lower(), value)
    if rename := tree.find(exp.RenameColumn):
        statement.options["rename"], statement.options["to"] = rename.this.name, rename.args["to"].name
    if renamed_table := tree.find(exp.AlterRename):
        new = renamed_table.this
        statement.options["new name"] = new.name
        if new.db:
            statement.options["new schema"] = new.db
        renamed_table.pop()  # or the new name would be taken for a table that the statement reads
    for change in tree.find_all(exp.AlterSet):
        for assignment in change.find_all(exp.EQ):
            set_option(statement, assignment.left.name.lower(), assignment.right)


def describe_column(node: exp.Expression, context: Context) -> Column:
    column = describe_type(node.name, node.args.get("kind") or node.args["dtype"], context)
    for option in (part for constraint in node.args.get("constraints") or [] for part in constraint.walk()):
        if isinstance(option, exp.NotNullColumnConstraint):
            column.required = True
        elif isinstance(option, exp.CollateColumnConstraint):
            column.collation = option.this.name
        elif isinstance(option, exp.CommentColumnConstraint):
            column.description = option.this.name
        elif isinstance(option, exp.Property) and option.name.lower() == "description":
            column.description = option.args["value"].name
    return column


def describe_type(name: str, kind: exp.DataType, context: Context) -> Column:
    if context.dialect == "bigquery" and kind.is_type("array"):
        return Column(name, "ARRAY", members=[describe_type("", kind.expressions[0], context)])
    if context.dialect == "bigquery" and kind.is_type("struct"):
        return Column(name, "STRUCT", members=[describe_column(member, context) for member in kind.expressions])
    return Column(name, kind.sql(context.dialect))


def set_option(statement: Statement, name: str, value: exp.Expression) -> None:
    """A user's text is kept as it is, and NULL clears it. Labels are key=value with commas between. Other values are SQL in lower case."""
    if name in ("description", "kms_key_name"):
        statement.options[name] = value.name if value.is_string else ""
    elif name == "labels":
        statement.options[name] = ",".join("=".join(part.name for part in pair.expressions) for pair in value.expressions)
    elif name == "expiration_timestamp":
        literal = value.find(exp.Literal)
        statement.options[name] = literal.name if literal else ""
    else:
        statement.options[name] = value.sql().lower()


def describe_merge(tree: exp.Merge, statement: Statement, context: Context) -> None:
    changes = []
    for when in tree.find_all(exp.When, bfs=False):
        action = when.args["then"]
        verb = "update" if isinstance(action, exp.Update) else "insert" if isinstance(action, exp.Insert) else "delete"
        statement.clauses.append(verb + (" by source" if when.args.get("source") else ""))
        if when.args.get("matched"):
            changes.append(duckdb(when.args.get("condition") or exp.true(), context))
    if changes:
        target, source, on = (duckdb(tree.args[part], context) for part in ("this", "using", "on"))
        alias = duckdb(tree.this.args["alias"].this, context)
        # Snowflake minds only the matches that would change the row.
        changing = " OR ".join(f"({c})" for c in changes) if context.dialect == "snowflake" else "true"
        statement.ambiguity = f"SELECT 1 FROM {target} JOIN {source} ON {on} WHERE {changing} GROUP BY {alias}.rowid HAVING count(*) > 1"


def rounds(parse_json: exp.Expression) -> bool:
    mode = parse_json.expression
    return isinstance(mode, exp.Kwarg) and mode.expression.name == "round"


def duckdb(tree: exp.Expression, context: Context) -> str:
    """JSON functions go to each double's own macros, as DuckDB's behave differently."""
    tree = exp.Paren(this=tree.copy())
    if context.dialect == "bigquery":
        rewrite_bigquery(tree)
    else:
        rewrite_snowflake(tree)
        for path in reversed(list(tree.find_all(exp.JSONExtract))):
            arguments = [exp.Anonymous(this="json_out", expressions=[path.this]), path.expression]
            text = exp.Anonymous(this="json_extract_string", expressions=arguments)
            node_text = exp.cast(exp.Anonymous(this="json_extract", expressions=[a.copy() for a in arguments]), "text")
            path.replace(text if isinstance(path.parent, exp.Cast) else exp.Anonymous(this="json_in", expressions=[node_text]))
    for cast in tree.find_all(exp.Cast):
        if context.dialect == "bigquery" and cast.is_type("decimal") and not cast.to.expressions:
            cast.set("to", exp.DataType.build("DECIMAL(38, 9)"))  # DuckDB's default is narrower
    for node in reversed(list(tree.find_all(exp.ParseJSON, exp.JSONFormat))):
        macro = "json_out" if isinstance(node, exp.JSONFormat) else "json_in_rounded" if rounds(node) else "json_in"
        node.replace(exp.Anonymous(this=macro, expressions=[node.this]))
    return str(tree.this.sql("duckdb", copy=False, comments=False, identify=context.dialect == "snowflake"))
