"""A config's YAML, with every value as text."""

from pathlib import Path
from typing import Any, ClassVar

import yaml

from crossbf.errors import InputError


class _TextLoader(yaml.SafeLoader):
    """YAML would read 1.10 as 1.1, -010 as -8 and no as false. Here every value stays text."""

    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {
        first: yaml.SafeLoader.yaml_implicit_resolvers[first] for first in ("<", "")
    }

    def compose_mapping_node(self, anchor: Any) -> Any:
        node, seen = super().compose_mapping_node(anchor), set()
        for name, _ in node.value:
            if str(name.value) in seen:
                line = name.start_mark.line + 1
                raise InputError(f"line {line}: the key {name.value!r} is given twice.")
            seen.add(str(name.value))
        return node


def parsed(text: bytes | str, source: object) -> Any:
    try:
        return yaml.load(text, _TextLoader)
    except InputError as error:
        raise InputError(f"{source}, {error}") from None
    except yaml.YAMLError as error:
        raise InputError(f"{source} is not valid YAML: {' '.join(str(error).split())}") from None


def read_config(path: Path) -> dict[str, Any]:
    try:
        config = parsed(path.read_bytes(), path)
    except OSError as error:
        raise InputError(f"Cannot read the config {path}: {error.strerror}.") from None
    if not isinstance(config, dict):
        raise InputError(f"{path} must hold keys, such as analyses.")
    return config
