"""The world's parameters, checked by name."""

from pathlib import Path
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from playlens.base.errors import PlaylensError, first_problem
from playlens.base.files import DATA, read_toml
from playlens.base.types import PathLike

Amount = Annotated[float, Field(ge=0, le=1e6)]
Positive = Annotated[float, Field(gt=0, le=1e6)]
Share = Annotated[float, Field(ge=0, le=1)]
Whole = Annotated[int, Field(ge=1, le=10**6)]
Weight = Annotated[float, Field(ge=-1, le=1)]


class Species(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    count: Whole
    energy: Positive
    sight: Whole
    step_cost: Amount
    move_cost: Amount
    breeding_age: Whole
    breeding_energy: Positive
    max_age: Whole
    max_energy: Positive
    weights: tuple[Weight, Weight, Weight]

    @model_validator(mode="after")
    def _can_live_and_breed(self) -> Self:
        limits = (
            ("energy", "max_energy"),
            ("breeding_energy", "max_energy"),
            ("breeding_age", "max_age"),
        )
        for name, limit in limits:
            if getattr(self, name) > getattr(self, limit):
                raise ValueError(f"{name} ({getattr(self, name)}) is above {limit}")
        return self


class Parameters(BaseModel):
    """See `data/world.toml` for what each one means."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    size: int = Field(ge=8, le=256)
    regrowth: Share
    bite: Share
    kill_energy: Amount
    kill_chance: Share
    wolf_hunger: Amount
    rabbit_capacity: Whole
    gene_spread: Share
    mutation: Share
    rabbit: Species
    wolf: Species

    @model_validator(mode="after")
    def _fits_the_grid(self) -> Self:
        for name, species in (("rabbit", self.rabbit), ("wolf", self.wolf)):
            if species.count > self.size**2:
                raise ValueError(f"{name}.count ({species.count}) is more than the grid has cells")
            if 2 * species.sight >= self.size:
                raise ValueError(f"{name}.sight ({species.sight}) reaches around the whole grid")
        return self


def load_parameters(path: PathLike | None = None) -> Parameters:
    table = read_toml(DATA / "world.toml")
    for name, value in (read_toml(Path(path)) if path else {}).items():
        both = isinstance(value, dict) and isinstance(table.get(name), dict)
        table[name] = table[name] | value if both else value
    try:
        return Parameters.model_validate(table)
    except ValidationError as error:
        raise PlaylensError(f"{path}: {first_problem(error)}; correct that parameter") from error
