"""A file through the pipeline, for those stages whose arrays are not in the cache."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path

import safetensors.numpy

from playlens.base import cache
from playlens.base.arrays import Arrays, pack_json, unpack_json
from playlens.base.threads import single_threaded
from playlens.base.types import Region
from playlens.footage.options import ReadOptions
from playlens.footage.reader import Reader
from playlens.pipeline.aside import beside_reader
from playlens.pipeline.core import Coverage, Pipeline, StageSpec


def read_through(
    path: Path, digest: str, options: ReadOptions, specs: Mapping[str, StageSpec]
) -> tuple[Coverage, dict[str, Arrays]]:
    keys = {
        name: cache.key(digest, json.dumps(asdict(options)), name, spec.settings)
        for name, spec in specs.items()
    }
    found = {
        name: safetensors.numpy.load(entry) for name in specs if (entry := cache.get(keys[name]))
    }
    if missing := {name: spec for name, spec in specs.items() if name not in found}:
        reader = Reader(path, options)
        pipeline = Pipeline(reader, {name: beside_reader(own) for name, own in missing.items()})
        sparse = not any(spec.needed_rate for spec in missing.values())
        with single_threaded():
            for frame in reader.frames("Analysing", sparse):
                pipeline.push(frame)
        coverage, extracted = pipeline.finish(reader.warnings, reader.duration)
        if coverage.damage:  # it may be whole next time, as a file that is being copied is
            return coverage, found | extracted
        for name, arrays in extracted.items():
            found[name] = arrays | {"coverage": pack_json(asdict(coverage))}
            cache.put(keys[name], safetensors.numpy.save(found[name]))
    fullest = max(specs, key=lambda name: specs[name].needed_rate)  # it counted every frame
    stored = unpack_json(found[fullest]["coverage"])
    return Coverage(**stored | {"area": Region(*stored["area"])}), found
