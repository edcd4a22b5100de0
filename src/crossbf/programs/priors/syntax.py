"""A program's syntax tree as nested lists, such as ["BinOp", left, "Plus", right].

It comes from `stanc --debug-ast`, a debug format, which tests/backends/test_priors.py pins.
"""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from crossbf.backends.stan.source import stanc

Node = Any

# A bracket, a string or a word of the tree, as stanc prints it.
_ATOM = re.compile(r'[()]|"(?:\\.|[^"\\])*"|[^\s()]+')
# What matters in a program's text: comments and strings to pass over, includes, names, and line
# ends.
_TOKEN = re.compile(
    r'//[^\n]*|/\*.*?\*/|\btarget\s*\(|#include\s*["<]?(?P<file>(?<=["<])[^">\n]+|\S+)[">]?|"[^"\n]*"'
    r"|(?P<name>\b[A-Za-z]\w*)|\n",
    re.DOTALL,
)
_SYMBOLS = {"Plus": "+", "Minus": "-", "Times": "*", "Divide": "/", "Pow": "^"}
_SYMBOLS |= {"EltTimes": ".*", "EltDivide": "./", "EltPow": ".^"}


class Identifier(str):
    """An identifier, with the file and line where it stands."""

    place = ""

    def renamed(self, text: str) -> "Identifier":
        """Make another identifier that stands in the same place."""
        new = Identifier(text)
        new.place = self.place
        return new


def blocks_of(program: Path) -> dict[str, list[Node]]:
    """Parse a program into each block's statements, by a name such as `transformeddata`."""
    stack: list[list[Node]] = [[]]
    for atom in _ATOM.findall(stanc(program, "--debug-ast", f"--o={os.devnull}")):
        if atom == "(":
            stack.append([])
        else:
            item = stack.pop() if atom == ")" else atom
            stack[-1].append(item)
    # The tree has no lines, but a name comes as often, and in the same order, as in the text.
    places: dict[str, list[str]] = defaultdict(list)
    for name, place in reversed(list(_names(program, program.parent))):
        places[name].append(place)

    def named(text: str) -> Identifier:
        name = Identifier(text)
        name.place = places[text].pop() if places[text] else program.name
        return name

    def tidied(node: Node) -> Node:
        match node:
            case [["name", str(text)], _]:
                return named(text)
            case ["TargetPE" | "JacobianPE" as kind, expression]:
                return [kind, named(kind.removesuffix("PE").lower()), tidied(expression)]
            case [["expr" | "stmt" | "lval", inner], _]:
                return [inner] if isinstance(inner, str) else tidied(inner)
        return node if isinstance(node, str) else list(map(tidied, node))

    return {
        title.removesuffix("block"): tidied(block[0][0][1]) if block else []
        for title, block in stack[0][0]
        if title.endswith("block")
    }


def _names(file: Path, folder: Path) -> Iterator[tuple[str, str]]:
    """Go through the identifiers of a file and its includes, each with its place."""
    line = 1
    for token in _TOKEN.finditer(file.read_text(errors="surrogateescape")):
        if token["file"]:
            yield from _names(folder / token["file"].lstrip("/"), folder)
        elif token["name"]:
            yield token["name"], f"{file.name}, line {line}"
        line += token[0].count("\n")


def walk(node: Node) -> Iterator[Node]:
    """Go through a node and all below it, in the order of the text."""
    yield node
    for child in () if isinstance(node, str) else node:
        yield from walk(child)


def first_name(node: Node) -> Identifier | None:
    """Find the first identifier in a node, whose place stands for the node's."""
    return next((part for part in walk(node) if isinstance(part, Identifier)), None)


def text_of(node: Node) -> str:
    """Write an expression as Stan code, with "..." for what no message needs."""

    def listed(nodes: list[Node]) -> str:
        return ", ".join(map(text_of, nodes))

    match node:
        case ["Variable" | "IntNumeral" | "RealNumeral", text]:
            return text
        case ["BinOp", left, operator, right] if operator in _SYMBOLS:
            return f"{text_of(left)} {_SYMBOLS[operator]} {text_of(right)}"
        case ["PrefixOp", "PMinus", inner]:
            return f"-{text_of(inner)}"
        case ["PostfixOp", inner, _]:
            return f"{text_of(inner)}'"
        case ["Paren", inner]:
            return f"({text_of(inner)})"
        case ["FunApp", _, name, arguments]:
            return f"{name}({listed(arguments)})"
        case ["Indexed", inner, indices]:
            return f"{text_of(inner)}[{listed(indices)}]"
        case ["RowVectorExpr", items]:
            return f"[{listed(items)}]"
        case ["TupleProjection", inner, position]:
            return f"{text_of(inner)}.{position}"
        case ["Single", inner]:
            return text_of(inner)
        case ["Between", first, last]:
            return f"{text_of(first)}:{text_of(last)}"
    return "..."
