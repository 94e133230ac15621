"""Runs a game under the shim, offline, and draws the frames that are asked for."""

import contextlib
import os
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import numpy as np

from benchmarks.engines.faults import Fault, Sighting
from benchmarks.engines.games.game import HEIGHT, WIDTH, Game
from benchmarks.engines.plan import Clip

CPU_SECONDS = 600  # ends a game that hangs, but not one that is paused or starved
TIED = ("setpriv", "--pdeathsig", "KILL")  # so that a killed recorder leaves nothing running
LONGEST_PLAY = 120  # seconds


class GameError(RuntimeError):
    """The game did not play a clip as planned."""


class Run:
    """One game, which waits after each frame that it draws. Frames only go forward."""

    def __init__(
        self, ticks: np.ndarray, requests: IO[str], answers: IO[str], home: Path, run_up: bool
    ) -> None:
        self._ticks, self._requests, self._answers, self._home = ticks, requests, answers, home
        self._run_up = run_up
        self._picture = np.memmap(home / "picture", mode="r", shape=(HEIGHT, WIDTH, 4))
        self._last_tick = 0
        self.survey: list[Sighting] = []

    def draw(self, frame: int, *faults: Fault, survey: bool = False) -> np.ndarray:
        """(height, width, 4), BGRA. With `survey`, `self.survey` then lists what it shows."""
        tick = self._ticks[frame]
        if self._run_up and tick - 1 > self._last_tick:
            self._ask(tick - 1, frame, (), survey=False)
        if tick != self._last_tick:  # otherwise the game has dropped a frame
            self._ask(tick, frame, faults, survey)
        return np.array(self._picture[::-1])

    def _ask(self, tick: int, frame: int, faults: Sequence[Fault], survey: bool) -> None:
        words: list[object] = [tick, frame, int(survey), len(faults)]
        for fault in faults:
            words += [fault.kind, fault.amount, len(fault.targets), *fault.targets]
        with contextlib.suppress(BrokenPipeError):
            print(*words, file=self._requests, flush=True)
        if not (answer := self._answers.readline()):
            log = (self._home / "log").read_text(errors="replace")[-2000:]
            raise GameError(f"the game ended before frame {frame}:\n{log}")
        rows = np.array(answer.split(), int).reshape(-1, 3).tolist()
        self.survey, self._last_tick = [Sighting(*row) for row in rows], tick


@dataclass(frozen=True)
class Rig:
    folder: Path
    display: str

    @contextlib.contextmanager
    def run(self, game: Game, clip: Clip) -> Iterator[Run]:
        with contextlib.ExitStack() as stack:
            home = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=self.folder)))
            ticks = clip.ticks() + round(game.lead_in * clip.tick_rate)
            (home / "keys").write_text(key_script(game, clip))
            (home / "picture").write_bytes(bytes(HEIGHT * WIDTH * 4))
            (their_requests, requests), (answers, their_answers) = os.pipe(), os.pipe()
            # No network, and the same addresses in every run.
            sandbox = ["unshare", "-rn", "prlimit", f"--cpu={CPU_SECONDS}", "setarch", "-R"]
            preload = ["env", f"LD_PRELOAD={self.folder / 'shim.so'}"]
            pipes = {"SHIM_REQUESTS": str(their_requests), "SHIM_ANSWERS": str(their_answers)}
            process = subprocess.Popen(
                [*sandbox, *TIED, *preload, *game.launch(clip.play, home)],
                env=self._environment(game, clip, home) | pipes,
                cwd=home,
                pass_fds=(their_requests, their_answers),
                stdin=subprocess.DEVNULL,
                stdout=stack.enter_context((home / "log").open("w")),
                stderr=subprocess.STDOUT,
            )
            os.close(their_requests)
            os.close(their_answers)
            stack.enter_context(contextlib.suppress(BrokenPipeError))
            ends = [
                stack.enter_context(os.fdopen(end, mode))
                for end, mode in ((requests, "w"), (answers, "r"))
            ]
            stack.callback(process.wait)
            stack.callback(process.kill)
            yield Run(ticks, *ends, home, game.needs_run_up)

    def _environment(self, game: Game, clip: Clip, home: Path) -> dict[str, str]:
        settings = {
            "PATH": os.environ["PATH"] + ":/usr/games",
            "HOME": home,
            "DISPLAY": self.display,
            "LANG": "C",
            "LIBGL_ALWAYS_SOFTWARE": 1,
            "LP_NUM_THREADS": 0,
            "LP_PERF": "no_mip_linear",
            "MESA_SHADER_CACHE_DIR": self.folder,
            "SDL_AUDIODRIVER": "dummy",
            "ALSOFT_DRIVERS": "null",
            "SHIM_FOLDER": home,
            "SHIM_TICK_RATE": clip.tick_rate,
            "SHIM_SEED": clip.play.seed if game.effects_library else clip.play.effects_seed,
            "SHIM_EFFECTS": game.effects_library,
            "SHIM_EFFECTS_SEED": clip.play.effects_seed,
            "SHIM_FLAT": int(game.flat),
        }
        return {name: str(value) for name, value in settings.items()}


def key_script(game: Game, clip: Clip) -> str:
    """The same for every clip of a play, however long it is and wherever it starts."""
    presses = game.keys(clip.play, np.random.default_rng(clip.play.seed), LONGEST_PLAY)
    changes = [
        (round(time * clip.tick_rate), press.key, down)
        for press in presses
        for time, down in ((press.start, 1), (press.start + press.seconds, 0))
    ]
    changes.sort(key=lambda change: change[0])
    return "".join(f"{tick} {key} {down}\n" for tick, key, down in changes)


@contextlib.contextmanager
def open_rig() -> Iterator[Rig]:
    """Builds the shim and starts a screen."""
    with tempfile.TemporaryDirectory() as name:
        sources = sorted(Path(__file__).with_name("shim").glob("*.c"))
        compiler = ["gcc", "-O2", "-Wall", "-shared", "-fPIC", "-o", Path(name, "shim.so")]
        subprocess.run([*compiler, *sources, "-lGL", "-lm", "-ldl"], check=True)
        screen = ["-screen", "0", f"{WIDTH}x{HEIGHT}x24", "-nolisten", "tcp", "-noreset"]
        with subprocess.Popen(
            [*TIED, "Xvfb", "-displayfd", "1", *screen],
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        ) as server:
            try:
                if not (number := server.stdout.readline().decode().strip()):
                    raise RuntimeError("Xvfb did not start")
                yield Rig(Path(name), f":{number}")
            finally:
                server.terminate()
