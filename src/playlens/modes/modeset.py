"""Mode sets: the sentences that define each mode, any taught examples, and what a label means."""

import base64
import difflib
import hashlib
import re
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Annotated, Any, Self
from unicodedata import normalize

import numpy as np
import safetensors.numpy
import tomli_w
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
    field_validator,
    model_validator,
)
from safetensors import SafetensorError

from playlens.base.errors import PlaylensError, first_problem
from playlens.base.files import DATA, check_format, read_toml, write_file
from playlens.base.types import Array, PathLike, Region
from playlens.modes.pictures import LAYOUT_SIZE, SKETCH_SIZE, WITH_CELLS
from playlens.results.migrations import composed_names, migrate_mode_set

FORMAT = 3  # of a set with taught pictures; others are written as 1, which any release opens
NONE = "none"  # the class of whatever belongs to no mode
DEFINITION_SALT = b"0.1.0"  # never changed, so that results of any release compare
TEXTS_AS_LOOKS = 20  # for a mode with no phrases; each takes the image model's slow text tower
MAX_MODES = 64  # more could not be told apart on a timeline, or by the models

Sentence = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100_000)
]

MISSPELT = 0.8  # difflib's ratio: one letter wrong in a name of five or more
_NO_MODE = ("", NONE, "no mode", "-")
_JOINERS = re.compile(r"[|/+&]| and ")


def mode_name(text: str) -> str:
    """`Threat` and ` threat` are one mode, and so are the two spellings of `é`."""
    return normalize("NFC", " ".join(text.split()).lower())


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _any_case(cls, table: Any) -> Any:
        return (
            {key.lower(): value for key, value in table.items()}
            if isinstance(table, dict)
            else table
        )


class Mode(_Table):
    actions: list[Sentence] = []
    looks: list[Sentence] = []
    examples: list[Sentence] = []
    taught_texts: list[Sentence] = []

    @property
    def picture_phrases(self) -> list[str]:
        return self.looks or self.examples or self.taught_texts[:TEXTS_AS_LOOKS]

    @property
    def text_examples(self) -> list[str]:
        return self.examples or self.looks


class HeadRecipe(_Table):
    """How much the layout and the sentences count, beside a classifier of the vectors at 1.

    Without `generalise` the sentences decide, except for pictures just like a taught one.
    """

    layout: float = Field(ge=0, le=100)
    sentences: float = Field(ge=0, le=100)
    generalise: bool = True


class Signs(_Table):
    """By mode: where the designer says that its sign is, and the words that its screens have."""

    marks: dict[str, Region] = {}
    words: dict[str, list[str]] = {}

    @field_validator("marks")
    @classmethod
    def _in_the_picture(cls, marks: dict[str, Region]) -> dict[str, Region]:
        for name, (left, top, right, bottom) in marks.items():
            if not (0 <= left < right <= 1 and 0 <= top < bottom <= 1):
                raise ValueError(f"the spot of {name!r} is not left,top,right,bottom from 0 to 1")
        return marks


class Details(_Table):
    """For each taught picture.

    Attributes:
        stretches: Pictures of one labelled stretch share a number, and are held out together.
        inferred: Whether it took its label from a like picture, and not from a person.
        radii: The cosine distance within which a correction holds; 0 for other examples.
        signs: None where the layouts are those of format 2, which lack lines and cells.
    """

    recipe: HeadRecipe
    stretches: list[int]
    inferred: list[bool]
    radii: list[Annotated[float, Field(ge=0, le=2)]] = Field(alias="reaches")
    packed_layouts: str
    packed_sketches: str
    signs: Signs | None = None

    def layouts(self) -> Array:
        return unpacked(self.packed_layouts)

    def sketches(self) -> Array:
        return unpacked(self.packed_sketches)


def packed(rows: Array) -> str:
    """Safetensors in base64, so that one editable file holds everything."""
    return base64.b64encode(safetensors.numpy.save({"vectors": rows})).decode()


def unpacked(text: str) -> Array:
    return safetensors.numpy.load(base64.b64decode(text))["vectors"]


class Taught(_Table):
    """Vectors of labelled pictures, which only the model that made them can compare."""

    model: str
    weights: str
    labels: list[list[str]] = Field(min_length=1)  # the modes of each picture; empty for none
    sources: list[str]
    packed_vectors: str
    details: Details

    def vectors(self) -> Array:
        return unpacked(self.packed_vectors).astype(np.float32)

    @property
    def only_corrections(self) -> bool:
        return all(self.details.radii)

    @property
    def vector_only(self) -> Array:
        """For each picture, whether its layout, sketch and stretch are unknown: it was migrated."""
        return self.details.sketches().max(axis=1) == 0

    @model_validator(mode="after")
    def _whole(self) -> Self:
        try:
            vectors = self.vectors()
            whole = vectors.ndim == 2 and len(vectors) == len(self.labels) == len(self.sources)
            whole = whole and bool(vectors.size and np.isfinite(vectors).all())
            own = self.details
            whole &= {len(own.stretches), len(own.inferred), len(own.radii)} == {len(vectors)}
            whole &= own.layouts().shape == (len(vectors), WITH_CELLS if own.signs else LAYOUT_SIZE)
            whole &= own.sketches().shape == (len(vectors), SKETCH_SIZE)
        except (SafetensorError, KeyError, ValueError, TypeError):
            whole = False
        if not whole:
            raise ValueError("the taught pictures are damaged")
        return self


class ModeSet(_Table):
    format: int = Field(1, ge=1)
    modes: dict[str, Mode] = Field(min_length=1, max_length=MAX_MODES)
    none: Mode = Mode()
    taught: Taught | None = None

    @field_validator("modes")
    @classmethod
    def _usable_names(cls, modes: dict[str, Mode]) -> dict[str, Mode]:
        named = {mode_name(name): mode for name, mode in modes.items()}
        if len(named) < len(modes):
            raise ValueError("two modes differ only in case or spacing")
        for name in named:
            if not name or name == NONE or ";" in name:
                raise ValueError(f"{name!r} can't name a mode; examples of no mode go under [none]")
        return named

    @model_validator(mode="after")
    def _each_mode_is_defined(self) -> Self:
        taught = (
            {name for labels in self.taught.labels for name in labels} if self.taught else set()
        )
        for name, mode in self.modes.items():
            if not mode.picture_phrases and name not in taught:
                raise ValueError(f"mode {name!r} has no `looks` and no `examples`")
        if unknown := taught - set(self.modes):
            raise ValueError(f"mode {min(unknown)!r} was taught, but has no [modes] entry")
        return self

    @property
    def classes(self) -> dict[str, Mode]:
        """The modes, then "no mode". That falls back on the built-in menus and messages."""
        described = self.none.looks or self.none.examples
        fallback = self.none if described else load_modes(None).none
        none = fallback.model_copy(update={"taught_texts": self.none.taught_texts})
        return {**self.modes, NONE: none}

    def mode_of_action(self, action: str) -> list[str]:
        """The modes whose actions begin this command. The longest match wins."""
        words = mode_name(action).rstrip(".!").split()
        for length in range(len(words), 0, -1):
            phrase = " ".join(words[:length])
            if found := [n for n, m in self.modes.items() if phrase in map(mode_name, m.actions)]:
                return found
        return []

    def definition(self) -> str:
        """The same for mode sets with the same content."""
        own, added = self, dict[str, Any]()
        # A migration changes no definition.
        if self.taught and not self.taught.details.signs:
            added = {"taught": {"details": {"signs"}}}
        if self.taught and self.taught.vector_only.all():
            own, added = self.model_copy(update={"format": 1}), {"taught": {"details"}}
        text = own.model_dump_json(by_alias=True, exclude=added)
        content = hashlib.sha256(ascii(text).encode()).digest()
        return hashlib.sha256(DEFINITION_SALT + content).hexdigest()[:16]

    def save(self, path: Path) -> None:
        table = {"format": self.format, **self.model_dump(exclude_defaults=True, by_alias=True)}
        write_file(path, tomli_w.dumps(table))


def load_modes(path: PathLike | None) -> ModeSet:
    """None gives the built-in modes."""
    path = DATA / "modes.toml" if path is None else Path(path)
    table = read_toml(path)
    check_format(path, table.get("format"), FORMAT)
    try:
        return ModeSet.model_validate(migrate_mode_set(composed_names(table)))
    except ValidationError as error:
        problem = " ".join(first_problem(error).split())  # a key may hold a line break
        raise PlaylensError(
            f"{path}: is not a valid mode set ({problem}); "
            "compare it with the one that `playlens modes` prints"
        ) from error


def split_modes(label: str) -> list[str]:
    return sorted({mode_name(name) for name in label.split(";")} - {"", NONE})


def understood(labels: Iterable[str], defined: Collection[str]) -> dict[str, str]:
    """Each label with `;` between its modes.

    A comma parts modes too. So does `/` or `and`, but only between known modes, since
    `hide and seek` is one name. The name of a defined mode is never parted.
    """
    named = {label: [own for n in split_modes(label) for own in _at_commas(n, defined)]
             for label in labels}  # fmt: skip
    known = {*defined, *(name for names in named.values() for name in names)}

    def parts(name: str) -> list[str]:
        pieces = [mode_name(piece) for piece in _JOINERS.split(name)]
        return pieces if name not in defined and known.issuperset(pieces) else [name]

    return {
        label: ";".join(part for name in names for part in parts(name))
        for label, names in named.items()
    }


def _at_commas(name: str, defined: Collection[str]) -> list[str]:
    name = re.sub(r"^'(?=[=+\-@])", "", name)  # as our own tables keep a name from being a formula
    if name in defined:
        return [name]
    return [own for own in map(mode_name, name.split(",")) if own not in _NO_MODE]


def misspellings(names: Collection[str], defined: Collection[str]) -> list[str]:
    """Warnings about new modes whose names are nearly those of defined ones."""
    return [
        f"{name!r} is a new mode; if you meant {like!r}, correct the labels"
        for name in names
        if name not in defined
        for like in difflib.get_close_matches(name, list(defined), 1, MISSPELT)
    ]
