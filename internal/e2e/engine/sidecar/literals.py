"""Decodes the backslash escapes of BigQuery and Snowflake, some of which sqlglot leaves as text."""

import re

import sqlglot
from sqlglot import exp

TOKEN = re.compile(r"""--[^\n]*|/\*.*?\*/|`[^`]*`|"[^"]*"|'(?:[^'\\]|\\.|'')*'""", re.DOTALL)
ESCAPE = re.compile(r"\\x([0-9a-fA-F]{2})|\\u([0-9a-fA-F]{4})|\\([0-7]{3})|\\(.)|''", re.DOTALL)
NAMED = {"b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "0": "\0"}
HOLE = "\ue000"


def unescape(match: re.Match[str]) -> str:
    byte, unicode, octal, other = match.groups()
    if byte or unicode:
        return chr(int(byte or unicode, 16))
    if octal:
        return chr(int(octal, 8))
    return NAMED.get(other, other) if other else "'"


def parse(sql: str, dialect: str) -> exp.Expression:
    decoded: dict[str, str] = {}

    def set_aside(match: re.Match[str]) -> str:
        token = match.group()
        if not token.startswith("'") or "\\" not in token:
            return token
        hole = f"{HOLE}{len(decoded)}"
        decoded[hole] = ESCAPE.sub(unescape, token[1:-1])
        return f"'{hole}'"

    tree = sqlglot.parse_one(TOKEN.sub(set_aside, sql), read=dialect)
    for literal in list(tree.find_all(exp.Literal)) if decoded else []:
        if literal.is_string and literal.name in decoded:
            literal.replace(string(decoded[literal.name]))
    return tree


def string(text: str) -> exp.Expression:
    """DuckDB's SQL text cannot hold NUL."""
    if "\0" in text:
        return exp.Anonymous(this="decode", expressions=[exp.func("unhex", exp.Literal.string(text.encode().hex()))])
    return exp.Literal.string(text)
