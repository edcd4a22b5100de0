"""The parser of the small language of `compute`, `where` and a formula's functions.

Each name and text becomes a placeholder, and Python's grammar then gives the syntax tree. Only the
kinds of node that `evaluation.py` knows may be in it. Nothing is ever run as code.
"""

import ast
import re
from dataclasses import dataclass
from functools import cache

from crossbf.errors import InputError, suggestion

MAX_LENGTH, MAX_DEPTH = 2000, 120
OF_A_NUMBER = ("log", "log2", "log10", "exp", "sqrt", "abs", "round", "I")
OF_A_ROW = ("row_mean", "row_sum", "row_min", "row_max")
OF_A_COLUMN = ("mean", "median", "sd", "sum", "min", "max", "count", "z", "scale", "centre")
# The fewest and the most arguments of each function, and the one that it takes by name.
FUNCTIONS: dict[str, tuple[int, int, str | None]] = (
    dict.fromkeys((*OF_A_NUMBER, "is_missing"), (1, 1, None))
    | {"ifelse": (2, 3, None)}
    | dict.fromkeys(OF_A_ROW, (1, MAX_LENGTH, "at_least"))
    | dict.fromkeys(OF_A_COLUMN, (1, 1, "by"))
)
_TOKEN = re.compile(
    r"""\s*(?:(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?(?![\w.]))
    |(?P<text>"[^"]*"|'[^']*')|`(?P<quoted>[^`]+)`|(?P<word>[^\W\d][\w.]*)
    |(?P<sign>\*\*|[<>=!]=|&&|\|\||%in%|[-+*/^()\[\],<>=&|!]))""",
    re.VERBOSE,
)
# R's spellings, in Python's grammar.
_SPELLED = {"^": "**", "&": "and", "&&": "and", "|": "or", "||": "or", "!": "not", "%in%": "in"}
_SPELLED |= {"TRUE": "True", "true": "True", "FALSE": "False", "false": "False"}
_SPELLED |= {word: word for word in ("and", "or", "not", "in", "True", "False")}
_OTHER_NAMES = {"is.na": "is_missing", "center": "centre", "ln": "log"}


@dataclass(frozen=True)
class Expression:
    """An expression as it was typed, with its syntax `tree` and the `names` in it."""

    text: str
    tree: ast.expr
    names: tuple[str, ...]

    @property
    def summarises(self) -> bool:
        """Whether a row's value depends on other rows."""
        calls = (node.func for node in ast.walk(self.tree) if isinstance(node, ast.Call))
        return any(isinstance(name, ast.Name) and name.id in OF_A_COLUMN for name in calls)

    def error(self, problem: str) -> InputError:
        return _error(self.text, problem)


def _error(text: str, problem: str) -> InputError:
    return InputError(f"In the expression {text!r}, {problem}")


@cache
def parse_expression(text: str) -> Expression:
    """Read an expression, or raise an error that says what is wrong with it.

    >>> parse_expression("abs(z(rt, by=subject)) < 2.5").names
    ('rt', 'subject')
    """
    if len(text := text.strip()) > MAX_LENGTH:
        raise InputError(f"An expression can have up to {MAX_LENGTH:,} characters.")
    words, leaves = _in_pythons_grammar(text)
    try:
        tree = ast.parse(" ".join(words), mode="eval").body
    except (SyntaxError, RecursionError, MemoryError):
        raise _error(
            text,
            "a bracket, an operator or a name is missing or misplaced. To compare, write ==. A "
            "name with spaces goes between backticks, and a text between quotes.",
        ) from None
    tree = _checked(tree, text, leaves, MAX_DEPTH)
    names = (leaf.id for leaf in leaves.values() if isinstance(leaf, ast.Name))
    return Expression(text, tree, tuple(dict.fromkeys(names)))


def _in_pythons_grammar(text: str) -> tuple[list[str], dict[str, ast.expr]]:
    """Return the words of the text, and the name or constant that each placeholder stands for."""
    words: list[str] = []
    leaves: dict[str, ast.expr] = {}
    at = 0
    while at < len(text):
        if not (token := _TOKEN.match(text, at)):
            raise _error(text, f"{text[at:].strip()[:20]!r} cannot be read.")
        kind, at = str(token.lastgroup), token.end()
        word, following = token[kind], text[at:].lstrip()
        if kind == "sign" or (kind == "word" and word in _SPELLED):
            words.append(_SPELLED.get(word, word))
        elif kind == "word" and following.startswith("("):
            words.append(_function(_OTHER_NAMES.get(word, word), text))
        elif kind == "word" and word in ("by", "at_least") and re.match("=(?!=)", following):
            words.append(word)
        else:
            constant = float(word) if kind == "number" else word[1:-1]
            words.append(f"_{len(leaves)}")
            is_name = kind in ("word", "quoted")
            leaves[words[-1]] = ast.Name(word) if is_name else ast.Constant(constant)
    return words, leaves


def _function(name: str, text: str) -> str:
    if name != "c" and name not in FUNCTIONS:
        raise _error(text, f"there is no function {name!r}. {suggestion(name, FUNCTIONS)}")
    return name


def _checked(node: ast.expr, text: str, leaves: dict[str, ast.expr], room: int) -> ast.expr:
    """Refuse what the language lacks, and put the leaves in the placeholders' stead."""

    def checked(part: ast.expr) -> ast.expr:
        return _checked(part, text, leaves, room - 1)

    if not room:
        raise _error(text, f"there are over {MAX_DEPTH} steps in a row. Use row_sum or row_mean.")
    match node:
        case ast.Name() if node.id in leaves:
            return leaves[node.id]
        case ast.Constant(value=bool()):
            return node
        case ast.List(elts) | ast.Call(ast.Name("c"), elts, []) if elts:
            return ast.List(list(map(checked, elts)))
        case ast.UnaryOp(operator, operand):
            return ast.UnaryOp(operator, checked(operand))
        case ast.BinOp(left, operator, right):
            return ast.BinOp(checked(left), operator, checked(right))
        case ast.BoolOp(operator, values):
            return ast.BoolOp(operator, list(map(checked, values)))
        case ast.Compare(left, operators, others):
            return ast.Compare(checked(left), operators, list(map(checked, others)))
        case ast.Call(ast.Name(name), arguments, keywords) if name in FUNCTIONS:
            fewest, most, by_name = FUNCTIONS[name]
            given = [keyword.arg for keyword in keywords]
            if not fewest <= len(arguments) <= most or (given and given != [by_name or ""]):
                count = f"{fewest}{' or more' * (most > fewest)} argument{'s' * (most > 1)}"
                raise _error(text, f"{name} takes {count}{f', and {by_name}=' if by_name else ''}.")
            named = [ast.keyword(keyword.arg, checked(keyword.value)) for keyword in keywords]
            return ast.Call(node.func, list(map(checked, arguments)), named)
    raise _error(text, "a bracket or a comma is misplaced. A list is written as [a, b].")
