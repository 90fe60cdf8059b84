"""YAML text -> plain values and the line of each key.

Scalars stay text, so that each key's type decides what they mean: `1e-5` is a number and `no` can be a class.
"""

from typing import Any

import yaml

from gaforge.errors import InputError

MAX_DEPTH = 10
MAX_VALUES = 100_000
_EMPTY = ("", "~", "null", "Null", "NULL")

KeyPath = tuple[str, ...]


class Document:
    def __init__(self, text: str, name: str) -> None:
        self.name = name
        self.lines: dict[KeyPath, int] = {}
        self.repeated: list[tuple[KeyPath, int]] = []
        self._values_seen = 0
        try:
            self.value = self._plain(yaml.compose(text, yaml.BaseLoader), (), 0)
        except RecursionError:
            raise self._too_deep() from None
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            raise InputError(
                f"{name}, line {line}: this is not valid YAML ({error.problem}). Indent with spaces, not tabs, "
                "put a space after each colon, and put a value with special characters in 'single quotes'."
            ) from None
        except yaml.YAMLError as error:
            raise InputError(f"{name} is not valid YAML: {error}") from None

    def _too_deep(self) -> InputError:
        return InputError(f"{self.name} nests more than {MAX_DEPTH} levels or holds more than {MAX_VALUES:,} values.")

    def _plain(self, node: yaml.Node | None, path: KeyPath, depth: int) -> Any:
        self._values_seen += 1
        if depth > MAX_DEPTH or self._values_seen > MAX_VALUES:
            raise self._too_deep()
        if isinstance(node, yaml.SequenceNode):
            return [self._plain(item, path, depth + 1) for item in node.value]
        if isinstance(node, yaml.MappingNode):
            mapping = {}
            for key_node, value_node in node.value:
                name = key_node.value.strip() if isinstance(key_node, yaml.ScalarNode) else "?"
                line = key_node.start_mark.line + 1
                if name in mapping:
                    self.repeated.append(((*path, name), line))
                self.lines[(*path, name)] = line
                mapping[name] = self._plain(value_node, (*path, name), depth + 1)
            return mapping
        if isinstance(node, yaml.ScalarNode) and (node.style or node.value not in _EMPTY):
            return node.value
        return None
