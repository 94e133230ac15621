"""One step of the world, compiled by Numba.

`animals[species, row, column]` holds the traits of the animal in a cell, so a cell can't hold two
of a species. An energy of zero means that the cell is empty.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from playlens.base.types import Array

RABBIT, WOLF = 0, 1
ENERGY, AGE, LIKES_GRASS, LIKES_RABBITS, LIKES_WOLVES, RANDOM = TRAITS = range(6)
PACK_RADIUS, HERD_RADIUS = 3, 1
CENSUS = (
    "rabbits", "wolves", "leaders", "followers", "random", "grass",
    "likes_grass", "likes_rabbits", "likes_wolves",
)  # fmt: skip


class Laws(NamedTuple):
    """Pairs are for the rabbit and the wolf."""

    regrowth: float
    bite: float
    kill_energy: float
    kill_chance: float
    wolf_hunger: float
    rabbit_capacity: int
    mutation: float
    random_share: float
    sight: tuple[int, int]
    step_cost: tuple[float, float]
    move_cost: tuple[float, float]
    breeding_age: tuple[int, int]
    breeding_energy: tuple[float, float]
    max_age: tuple[int, int]
    max_energy: tuple[float, float]


@njit(inline="always")
def _wrap(index: int, size: int) -> int:
    return index + size if index < 0 else index - size if index >= size else index


@njit(inline="always")
def _nearby(animals: Array, species: int, row: int, column: int, radius: int) -> int:
    size, count = animals.shape[1], 0
    for y in range(row - radius, row + radius + 1):
        for x in range(column - radius, column + radius + 1):
            count += animals[species, _wrap(y, size), _wrap(x, size), ENERGY] > 0
    return count


@njit(inline="always")
def _heading(
    grass: Array, animals: Array, species: int, row: int, column: int, sight: int,
    rng: np.random.Generator,
) -> tuple[int, int]:  # fmt: skip
    """One of eight ways towards the best cell in sight, or none if that is the animal's own."""
    size = len(grass)
    if animals[species, row, column, RANDOM]:
        way = int(rng.random() * 8)
        way += way >= 4
        return way // 3 - 1, way % 3 - 1
    for_grass = animals[species, row, column, LIKES_GRASS]
    for_rabbit = animals[species, row, column, LIKES_RABBITS]
    for_wolf = animals[species, row, column, LIKES_WOLVES]
    best, ties, best_down, best_across = -np.inf, 0, 0, 0
    for down in range(-sight, sight + 1):
        for across in range(-sight, sight + 1):
            y, x = _wrap(row + down, size), _wrap(column + across, size)
            utility = for_grass * grass[y, x]
            utility += for_rabbit * (animals[RABBIT, y, x, ENERGY] > 0)
            utility += for_wolf * (animals[WOLF, y, x, ENERGY] > 0)
            if utility >= best:
                ties = ties + 1 if utility == best else 1
                if ties == 1 or rng.random() * ties < 1:
                    best, best_down, best_across = utility, down, across
    return (best_down > 0) - (best_down < 0), (best_across > 0) - (best_across < 0)


@njit(inline="always")
def _breed(
    animals: Array, species: int, row: int, column: int, laws: Laws, rng: np.random.Generator
) -> bool:
    size, free, home_row, home_column = animals.shape[1], 0, 0, 0
    for y in range(row - 1, row + 2):
        for x in range(column - 1, column + 2):
            if animals[species, _wrap(y, size), _wrap(x, size), ENERGY] == 0:
                free += 1
                if rng.random() * free < 1:
                    home_row, home_column = _wrap(y, size), _wrap(x, size)
    if free:
        parent, child = animals[species, row, column], animals[species, home_row, home_column]
        child[ENERGY] = parent[ENERGY] = parent[ENERGY] / 2
        for gene in range(LIKES_GRASS, LIKES_WOLVES + 1):
            child[gene] = min(1.0, max(-1.0, parent[gene] + rng.normal(0, laws.mutation)))
        child[AGE] = 0
        child[RANDOM] = species == RABBIT and rng.random() < laws.random_share
    return free > 0


@njit(cache=True)
def step(grass: Array, animals: Array, laws: Laws, rng: np.random.Generator) -> None:
    size = len(grass)
    turns = np.flatnonzero(animals[..., ENERGY].ravel())
    rabbits = int((turns < size * size).sum())
    # Whoever moves into a cell, or is born in it, must not inherit its dead owner's turn.
    waiting = animals[..., ENERGY] > 0
    for index in np.argsort(rng.random(len(turns))):
        species, place = divmod(turns[index], size * size)
        row, column = divmod(place, size)
        if not waiting[species, row, column]:
            continue
        waiting[species, row, column] = False
        down, across = _heading(grass, animals, species, row, column, laws.sight[species], rng)
        y, x = _wrap(row + down, size), _wrap(column + across, size)
        energy = animals[species, row, column, ENERGY] - laws.step_cost[species]
        if animals[species, y, x, ENERGY] == 0:
            for trait in range(animals.shape[3]):
                animals[species, y, x, trait] = animals[species, row, column, trait]
            animals[species, row, column, ENERGY] = 0
            row, column, energy = y, x, energy - laws.move_cost[species]
        if species == RABBIT:
            meal = min(laws.bite, grass[row, column])
            grass[row, column] -= meal
            energy += meal
        elif energy < laws.wolf_hunger and animals[RABBIT, row, column, ENERGY] > 0:
            pack = _nearby(animals, WOLF, row, column, PACK_RADIUS)
            herd = _nearby(animals, RABBIT, row, column, HERD_RADIUS)
            if rng.random() < laws.kill_chance / pack / herd:
                animals[RABBIT, row, column, ENERGY] = 0
                waiting[RABBIT, row, column] = False
                rabbits -= 1
                energy += laws.kill_energy
        age = animals[species, row, column, AGE] = animals[species, row, column, AGE] + 1
        if energy <= 0 or age > laws.max_age[species]:
            animals[species, row, column, ENERGY] = 0
            rabbits -= species == RABBIT
            continue
        animals[species, row, column, ENERGY] = min(energy, laws.max_energy[species])
        ready = age >= laws.breeding_age[species] and energy >= laws.breeding_energy[species]
        if ready and (species == WOLF or rng.random() < 1 - rabbits / laws.rabbit_capacity):
            rabbits += _breed(animals, species, row, column, laws, rng) and species == RABBIT
    for row in range(size):
        for column in range(size):
            grass[row, column] = min(1.0, grass[row, column] + laws.regrowth)


@njit(cache=True)
def advance(
    grass: Array, animals: Array, laws: Laws, rng: np.random.Generator, steps: int
) -> tuple[Array, Array]:
    """Step on until a species dies out. Returns what can be seen, and a row of CENSUS a step.

    What can be seen is (steps, rows, columns, 3): grass from 0 to 255, a rabbit, a wolf.
    """
    size = len(grass)
    scenes, census = np.zeros((steps, size, size, 3), np.uint8), np.zeros((steps, len(CENSUS)))
    for now in range(steps):
        step(grass, animals, laws, rng)
        counts = census[now]
        for row in range(size):
            for column in range(size):
                scenes[now, row, column, 0] = int(grass[row, column] * 255)
                counts[5] += grass[row, column] / size**2
                if animals[WOLF, row, column, ENERGY] > 0:
                    scenes[now, row, column, 2] = 1
                    counts[1] += 1
                if animals[RABBIT, row, column, ENERGY] > 0:
                    rabbit = animals[RABBIT, row, column]
                    scenes[now, row, column, 1] = 1
                    counts[0] += 1
                    if rabbit[RANDOM]:
                        counts[4] += 1
                    elif rabbit[LIKES_GRASS] > 0:
                        counts[2] += 1
                    elif rabbit[LIKES_RABBITS] > 0:
                        counts[3] += 1
                    for gene in range(3):
                        counts[6 + gene] += rabbit[LIKES_GRASS + gene]
        counts[6:] /= max(counts[0], 1)
        if not counts[0] or not counts[1]:
            return scenes[: now + 1], census[: now + 1]
    return scenes, census
