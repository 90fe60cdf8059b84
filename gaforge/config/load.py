"""A parameter file and overrides -> a checked Config, or one error that lists every mistake."""

import logging
import os.path
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from gaforge.config import gpredomics
from gaforge.config.rules import cautions, conflicts
from gaforge.config.schema import SECTIONS, Config, fields_of, is_list_key, keys_of
from gaforge.config.section import as_list, choices_of, folded
from gaforge.errors import InputError, closest, suggestion
from gaforge.files import display_name, read_text

if TYPE_CHECKING:
    from gaforge.config.document import Document

log = logging.getLogger(__name__)

MAX_BYTES = 1_000_000

# A test on all training samples would leak into the out-of-bag choices, and a fixed ε would tie the result to the units.
STABLE_DEFAULTS: dict[str, Any] = {
    "general.data_type_epsilon": "auto",
    "data.feature_minimal_prevalence_pct": 2.0,
    "data.feature_maximal_adj_pvalue": 1.0,
}


def load_config(path: str, overrides: Mapping[str, Any] | None = None) -> Config:
    """Read a parameter file. `overrides` maps dotted keys, such as `ga.max_epochs`, to values."""
    return _Draft.of_file(path).finish(overrides or {}, Path(path).parent)


def make_config(settings: Mapping[str, Any]) -> Config:
    """A configuration from dotted keys alone."""
    return _Draft().finish(settings, Path())


def command_line_config(path: str | None, flags: Mapping[str, Any], assignments: Iterable[str]) -> Config:
    """`flags` are named `section__key`. A list's flags and assignments add up; a flag also adds to the file's list."""
    draft = _Draft() if path is None else _Draft.of_file(path)
    overrides: dict[str, Any] = {}

    def assign(name: str, value: Any) -> None:
        dotted = ".".join(map(str.casefold, name.replace("-", "_").split(".")))
        if is_list_key(dotted):
            overrides[dotted] = [*overrides.get(dotted, ()), *as_list(value)] if value else []
        else:
            overrides[name] = value

    for name, value in flags.items():
        dotted = name.replace("__", ".")
        if value == ():
            continue
        if isinstance(value, tuple):
            for part in (draft.values.get(dotted), *value):
                assign(dotted, part)
        elif value is not None:
            assign(dotted, value)
    for assignment in assignments:
        assign(*_parse_assignment(assignment))
    overrides = {name: None if value == [] else value for name, value in overrides.items()}
    return draft.finish(overrides, Path(path).parent if path else Path())


def model_config(flags: Mapping[str, Any]) -> Config:
    """Of a command that reads a table for a saved model."""
    return command_line_config(None, {**flags, "general__task": "signature"}, ())


def _parse_assignment(assignment: str) -> tuple[str, Any]:
    name, equals, text = (part.strip() for part in assignment.partition("="))
    if not equals:
        raise InputError(f"--set {assignment}: write it as section.key=value, such as general.seed=1.")
    structured = text[:1] + text[-1:] in ("[]", "{}", "''", '""') or text in ("", "null")
    return name, _document(text, f"--set {name}").value if structured else text


def _document(text: str, name: str) -> "Document":
    from gaforge.config.document import Document  # most commands read no YAML

    return Document(text, name)


class _Draft:
    """Values under their proper dotted keys, each with the place that it came from."""

    def __init__(self) -> None:
        self.values: dict[str, Any] = {}
        self.inert: dict[str, Any] = {}
        self.places: dict[str, tuple[int, str]] = {}
        self.mistakes: list[tuple[int, str]] = []

    @classmethod
    def of_file(cls, path: str) -> "_Draft":
        draft = cls()
        draft.add_file(_document(read_text(path, MAX_BYTES).read(), display_name(path)))
        return draft

    def add_file(self, document: "Document") -> None:
        def place(*path: str) -> tuple[int, str]:
            return document.lines[path], f"{document.name}, line {document.lines[path]}: "

        if not isinstance(document.value, dict):
            raise InputError(
                f"{document.name} holds no sections, such as general: and data:. `gaforge init` writes one."
            )
        for path, line in document.repeated:
            self._complain((line, f"{document.name}, line {line}: "), ".".join(path), "it is given twice. Keep one.")
        for section, keys in document.value.items():
            if not self._section(section, place(section)):
                continue
            if not isinstance(keys, dict | None):
                self._complain(place(section), section, "expected indented `key: value` lines below it.")
                continue
            for name, value in (keys or {}).items():
                self._add(section, name, value, place(section, name))

    def finish(self, overrides: Mapping[str, Any], folder: Path) -> Config:
        last = (MAX_BYTES, "")
        for dotted, value in overrides.items():
            section, _, name = dotted.partition(".")
            if self._section(section, last):
                self._add(section, name, value, last)
        self._split_lists_of_files()
        stated = set(self.values)
        is_stable = folded(str(self.values.get("general.algo"))) == "stable"
        if "general.task" not in stated:
            as_they_are = {} if is_stable or "data.kind" in stated else {"data.normalize": False}
            self.values = gpredomics.DEFAULTS | as_they_are | self.values
        if is_stable:
            self.values = STABLE_DEFAULTS | self.values
        if is_stable and not stated & {"general.language", "general.data_type"}:
            self.values["general.language"] = ["points"]
        config, invalid = self._validated()
        if config.general.card_language and "general.data_type" not in stated:
            config.general.data_type = []
        self._imply_validation(config)
        self._check_gpu()
        for name, text in conflicts(config):
            # A rejected key has fallen back to its default, which may clash with a neighbour through no fault of that.
            if not any(other == name or other in text for other in invalid):
                self._complain(self.places.get(name, last), name, text)
        if self.mistakes:
            lines = [text for _, text in sorted(self.mistakes)]
            raise InputError(lines[0] if len(lines) == 1 else "\n  ".join([f"{len(lines)} mistakes:", *lines[:100]]))
        for name, text in cautions(config):
            log.warning(f"{name}: {text}")
        self._note_unread(config)
        config.data = config.data.with_paths(lambda path: _locate(path, folder))
        return config

    def _split_lists_of_files(self) -> None:
        for first, further in (("data.X", "data.more_tables"), ("data.y", "data.more_labels")):
            if isinstance(paths := self.values.get(first), list) and paths:
                self.values[first], *self.values[further] = paths
                self.places[further] = self.places[first]

    def _complain(self, place: tuple[int, str], name: str, text: str) -> None:
        self.mistakes.append((place[0], f"{place[1]}{name[:200]}: {text}"))

    def _section(self, section: str, place: tuple[int, str]) -> bool:
        if folded(section) in (*SECTIONS, *gpredomics.SECTIONS):
            return True
        self._complain(place, section, f"unknown section. {_elsewhere(section) or suggestion(section, SECTIONS)}")
        return False

    def _add(self, section: str, name: str, value: Any, place: tuple[int, str]) -> None:
        section = folded(section)
        if inert := gpredomics.inert_key(section, name):
            self.inert[inert] = value
            self.places[inert] = place
            if inert in gpredomics.UNUSED_THERE:
                log.info(f"{inert} has no effect, here or in Gpredomics.")
            return
        if section not in SECTIONS:
            self._complain(place, f"{section}.{name}", "unknown key, in a section that has no effect. Remove it.")
            return
        known = fields_of(section)
        if renamed := gpredomics.RENAMED.get(f"{section}.{name}"):
            log.info(f"{section}.{name} is read as {section}.{renamed}.")
            name = renamed
        proper = next((key for key in known if folded(key) == folded(name)), None)
        if proper is None:
            advice = (not closest(name, known) and _elsewhere(name)) or suggestion(name, known)
            self._complain(place, f"{section}.{name}", f"unknown key. {advice}")
            return
        dotted = f"{section}.{proper}"
        if place[1] and dotted in self.values and value not in (None, self.values[dotted]):
            self._complain(place, dotted, f"it is also set on line {self.places[dotted][0]}. Keep one.")
        self.places[dotted] = place
        if value is None or (isinstance(value, str) and not value):
            self.values.pop(dotted, None)
        else:
            self.values[dotted] = value

    def _validated(self) -> tuple[Config, set[str]]:
        """The configuration without the keys whose values are wrong, and those keys."""
        nested: dict[str, dict[str, Any]] = {section: {} for section in SECTIONS}
        for dotted, value in self.values.items():
            section, name = dotted.split(".")
            nested[section][name] = value
        try:
            return Config.model_validate(nested), set()
        except ValidationError as failure:
            errors = {(str(error["loc"][0]), str(error["loc"][1])): error for error in failure.errors()}
        for (section, name), error in errors.items():
            choices = choices_of(fields_of(section)[name].annotation)
            given = str(error["input"])[:80]
            advice = suggestion(given, choices) if error["type"] == "literal_error" else f"{error['msg']}."
            self._complain(self.places[f"{section}.{name}"], f"{section}.{name}", f"'{given}' is not valid. {advice}")
            del nested[section][name]
        return Config.model_validate(nested), {".".join(path) for path in errors}

    def _imply_validation(self, config: Config) -> None:
        cv = config.cv
        is_resc = config.general.task == "resc"
        asked = cv.repeats > 1 or cv.permutations > 0 or cv.baselines or cv.leave_one_group_out
        asked = asked or config.has_studies or bool(config.data.adjust)
        if "general.cv" not in self.values:  # comparing classifiers is part of resc
            config.general.cv = config.resc.classifier if is_resc else asked
        if is_resc and "cv.repeats" not in self.values and not (cv.leave_one_group_out or config.has_studies):
            cv.repeats = 2

    def _check_gpu(self) -> None:
        if not gpredomics.is_on(self.inert, "general.gpu"):
            return
        key = "gpu.fallback_to_cpu"
        if gpredomics.is_on(self.inert, key, default=True):
            log.warning("general.gpu: gaforge runs on the CPU.")
        else:
            self._complain(
                self.places[key], key, "gaforge runs on the CPU only. Set it to true, or general.gpu to false."
            )

    def _note_unread(self, config: Config) -> None:
        read = {f"{section}.{name}" for section, names in keys_of(config.general.task).items() for name in names}
        if unread := [name for name in self.places if name in self.values and name not in read]:
            log.warning(f"The {config.general.task} task does not read {', '.join(unread)}.")


def _elsewhere(name: str) -> str:
    owners = [f"{section}.{name}" for section in SECTIONS if name in fields_of(section)]
    return f"Did you mean {' or '.join(owners)}?" if owners else ""


def _locate(path: str, folder: Path) -> str:
    """From the working directory, then beside the parameter file."""

    if path in ("", "-"):
        return path
    candidates = (os.path.expanduser(path), os.path.join(folder, path))
    return next((found for found in candidates if os.path.exists(found)), path)
