"""Encode the built-in modes' phrases for the package: `python -m benchmarks.phrases`."""

import json

import numpy as np
import safetensors.numpy

from playlens import Models
from playlens.base.files import write_file
from playlens.modes.matching import ANY_MOMENT
from playlens.modes.modeset import load_modes
from playlens.modes.zero_shot import wordings
from playlens.perception.siglip import PHRASES_FILE, Siglip

if __name__ == "__main__":
    encoder = Siglip(Models().image)
    looks = [text for mode in load_modes(None).classes.values() for text in mode.picture_phrases]
    phrases = list(dict.fromkeys(wordings([*looks, ANY_MOMENT])))
    vectors = {"vectors": encoder.read_texts(phrases).astype(np.float16)}
    about = {"weights": encoder.fingerprint, "phrases": json.dumps(phrases)}
    write_file(PHRASES_FILE, safetensors.numpy.save(vectors, about))
