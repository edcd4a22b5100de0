"""What keeps the source readable for a newcomer."""

import ast
import inspect
from collections import Counter
from pathlib import Path

import pytest

import crossbf

SOURCE = Path(crossbf.__file__).parent
PUBLIC = [getattr(crossbf, name) for name in crossbf.__all__]


def test_no_two_classes_share_a_name():
    nodes = (
        node for file in SOURCE.rglob("*.py") for node in ast.walk(ast.parse(file.read_text()))
    )
    names = Counter(node.name.lstrip("_") for node in nodes if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []


@pytest.mark.parametrize("function", list(filter(inspect.isfunction, PUBLIC)))
def test_a_public_function_has_its_parameters_its_result_and_an_example(function):
    text = inspect.getdoc(function)
    parameters, _, rest = text.partition("Parameters\n---")[2].partition("Returns\n---")
    assert all(name in parameters for name in inspect.signature(function).parameters)
    assert ">>> " in rest.partition("Examples\n---")[2]
