"""The games, one module each."""

from benchmarks.engines.games import (
    chromiumbsu,
    lugaru,
    neverball,
    openarena,
    supertux,
    triggerrally,
    tuxracer,
)

_MODULES = (openarena, supertux, neverball, tuxracer, triggerrally, lugaru, chromiumbsu)
GAMES = {module.GAME.name: module.GAME for module in _MODULES}
