"""DASH and HLS manifests, as the local files that hold their video.

FFmpeg's own demuxers pass over a missing piece in silence, and stop early in Steam's manifests.
"""

import re
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from playlens.base.errors import PlaylensError, first_line
from playlens.base.files import MAX_TEXT_BYTES, read_text, reading
from playlens.footage.listing import children

MANIFEST_SUFFIXES = frozenset({".mpd", ".m3u8"})
UNFINISHED = "it was still being written (its manifest has no end)"
HEADLESS = "earlier pieces are missing (its manifest begins at number {})"

_DURATION = re.compile(r"P(?:0+Y)?(?:0+M)?(?:(\d+)D)?T?(?:(\d+)H)?(?:(\d+)M)?(?:([\d.]+)S)?")
_COUNTER = re.compile(r"\$(?:Number|Time)(?:%\d+d)?\$")
_MPD_END = re.compile(rb"</(?:\w+:)?MPD\s*>")


@dataclass(frozen=True)
class Pieces:
    """Joined end to end, each of the video's `sections` is one file that FFmpeg reads.

    So is `sound`, which goes with the last of them.
    """

    sections: list[list[Path]]
    problems: list[str] = field(default_factory=list)
    seconds: float = 0.0  # as promised by a manifest that doesn't list its pieces
    sound: list[Path] = field(default_factory=list)  # if it has pieces of its own
    others: list[Path] = field(default_factory=list)  # smaller renditions, and nested playlists

    @property
    def video(self) -> list[Path]:
        return [file for section in self.sections for file in section]


def read_manifest(path: Path) -> Pieces:
    try:
        pieces = _dash(path) if path.suffix.lower() == ".mpd" else _hls(path)
    except (ElementTree.ParseError, ValueError, LookupError, OSError) as error:
        raise PlaylensError(
            f"{path}: is not a manifest that can be read ({first_line(error)}); "
            "export the recording as one video file"
        ) from error
    if not pieces.video:
        raise PlaylensError(f"{path}: none of its pieces is there; copy the whole folder")
    return pieces


def _local(folder: Path, address: str) -> Path:
    if re.match(r"[a-z][a-z0-9+.-]+:|//|\\\\", address, re.IGNORECASE):
        raise ValueError("it names pieces on the network, which are not fetched")
    return folder / unquote(address.partition("?")[0])


def _present(listed: list[Path]) -> Pieces:
    there = {path: path.is_file() for path in listed}  # byte ranges of one file name it many times
    lost = [path.name for path in there if not there[path]]
    problems = [_lost(len(lost), lost[0])] if lost else []
    return Pieces([[path for path in there if there[path]]], problems)


def _lost(count: int, first: str) -> str:
    return f"{count} of its pieces {'is' if count == 1 else 'are'} missing ({first})"


def _hls(path: Path, nested: bool = False) -> Pieces:
    text = read_text(path)
    if not text.lstrip().startswith("#EXTM3U"):
        raise ValueError("it doesn't begin with #EXTM3U")
    if re.search(r"#EXT-X-KEY:.*METHOD=(?!NONE)", text):
        raise ValueError("its pieces are encrypted")
    if "#EXT-X-STREAM-INF" in text and not nested:
        return _hls_master(path, text)
    listed = [[_local(path.parent, name) for name in names] for names in _hls_sections(text)]
    problems = _present([file for section in listed for file in section]).problems
    # Only a playlist with no type may drop pieces. The others may count from any number.
    first = re.search(r"#EXT-X-MEDIA-SEQUENCE:0*([1-9]\d*)", text)
    if first and "#EXT-X-PLAYLIST-TYPE" not in text:
        problems.insert(0, HEADLESS.format(first[1]))
    problems += [UNFINISHED] * ("#EXT-X-ENDLIST" not in text)
    return Pieces([_present(section).video for section in listed], problems)


def _hls_sections(text: str) -> list[list[str]]:
    """In one MP4, FFmpeg heeds no second header, and drops the frames of a restarted clock."""
    sections: list[list[str]] = []
    header, begins = "", True
    for line in map(str.strip, text.splitlines()):
        if line.startswith("#EXT-X-MAP:") and line != header:
            header, begins = line, True
        elif line == "#EXT-X-DISCONTINUITY":
            begins |= bool(header)  # MPEG-TS has no header, and takes both in its stride
        elif line and not line.startswith("#"):
            if begins:
                sections.append(re.findall(r'URI="(.+?)"', header))
            sections[-1].append(line)
            begins = False
    # Files are read whole, so sections that are ranges of one would each get all of it.
    if "#EXT-X-BYTERANGE" in text and any(a[-1] in b for a, b in pairwise(sections)):
        raise ValueError("its header or its clock changes within one file")
    return sections or [[]]


def _hls_master(path: Path, text: str) -> Pieces:
    variants = re.findall(r"#EXT-X-STREAM-INF:.*?\bBANDWIDTH=(\d+).*\n\s*(.+)", text)
    addresses = [address for _, address in sorted(variants, key=lambda pair: -int(pair[0]))]
    sounds = re.findall(r'#EXT-X-MEDIA:(?=.*TYPE=AUDIO).*URI="(.+?)"', text)
    playlists = [_local(path.parent, address.strip()) for address in addresses + sounds]
    best = _hls(playlists[0], nested=True)
    rest = {p: _hls(p, nested=True) for p in playlists[1:] if p.is_file()}
    sound = rest.get(playlists[len(addresses)]) if sounds else None
    others = playlists + [file for own in rest.values() for file in own.video]
    return replace(best, sound=sound.sections[-1] if sound else [], others=others)


def _dash(path: Path) -> Pieces:
    with reading(path), path.open("rb") as file:
        content = file.read(MAX_TEXT_BYTES)
    end = _MPD_END.search(content)  # Steam's may have stray bytes after it
    root = ElementTree.fromstring(content[: end.end()] if end else content)
    if len(periods := root.findall("{*}Period")) != 1:
        raise ValueError(f"it has {len(periods)} periods, and one is needed")
    videos, sounds = [], []
    for group in periods[0].findall("{*}AdaptationSet"):
        for rendition in group.findall("{*}Representation"):
            about = group.attrib | rendition.attrib
            kind = about.get("contentType") or about.get("mimeType", "video")
            pieces = _rendition(path.parent, [root, periods[0], group, rendition])
            if kind.startswith("video"):
                videos.append((int(about.get("height", 0)), int(about.get("bandwidth", 0)), pieces))
            elif kind.startswith("audio"):
                sounds.append(pieces)
    if not videos:
        raise ValueError("it lists no video")
    best = max(videos, key=lambda video: video[:2])[2]
    listed = any(root.find(f".//{{*}}{tag}") is not None for tag in ("S", "SegmentURL"))
    return Pieces(
        best.sections,
        best.problems + [UNFINISHED] * (root.get("type") == "dynamic"),
        0 if listed else _seconds(root.get("mediaPresentationDuration", "")),
        sounds[0].video if sounds else [],
        [file for pieces in sounds + [video[2] for video in videos] for file in pieces.video],
    )


def _rendition(folder: Path, levels: list[Element]) -> Pieces:
    """`levels` run from the manifest's root down to the rendition, which inherits from them."""
    for level in levels:
        folder = _local(folder, level.findtext("{*}BaseURL", "").strip())
    templates = [found for level in levels for found in level.findall("{*}SegmentTemplate")]
    if not templates:
        names = [e.get("sourceURL") or e.get("media") for e in levels[-1].findall(".//*")]
        pieces = _present([_local(folder, name) for name in names if name] or [folder])
        return replace(pieces, problems=_headless(levels) + pieces.problems)
    about = {name: value for template in templates for name, value in template.items()}

    def filled(template: str) -> Path:
        for mark, name in (("$RepresentationID$", "id"), ("$Bandwidth$", "bandwidth")):
            template = template.replace(mark, levels[-1].get(name, ""))
        return _local(folder, template.replace("%", "%25"))

    media = filled(about["media"])
    pattern = re.compile(r"([0-9]+)".join(map(re.escape, _COUNTER.split(media.name, 1))))
    beside = children(media.parent) if media.parent.is_dir() else []
    found = {int(m[1]): f for f in beside if (m := pattern.fullmatch(f.name)) and f.is_file()}
    timeline = [entry for template in templates for entry in template.findall(".//{*}S")]
    count = sum(1 + max(0, int(entry.get("r", 0))) for entry in timeline)
    lost, where = count - len(found), "by the manifest's count"
    if "$Number" in media.name and found:
        # Without a timeline, pieces that are missing at either end show as a lack of seconds.
        first = int(about.get("startNumber", 1)) if timeline else min(found)
        found = {number: file for number, file in found.items() if number >= first}
        lost = max(count, max(found, default=first) + 1 - first) - len(found)
        where = f"number {min(set(range(first, first + len(found) + 1)) - set(found))}"
    header = _present([filled(about["initialization"])] if "initialization" in about else [])
    files = header.video + [found[number] for number in sorted(found)] if found else []
    return Pieces([files], _headless(levels) + header.problems + [_lost(lost, where)] * (lost > 0))


def _headless(levels: list[Element]) -> list[str]:
    """A manifest that lists only the latest pieces begins late, by number and by time."""
    tags = "{*}SegmentList", "{*}SegmentTemplate"
    lists = [found for level in levels for tag in tags for found in level.findall(tag)]
    about = {name: value for own in lists for name, value in own.items()}
    times = [int(entry.get("t", 0)) for own in lists for entry in own.findall(".//{*}S")]
    if times:
        late = times[0] > int(about.get("presentationTimeOffset", 0))
    else:
        listed = any(own.find("{*}SegmentURL") is not None for own in lists)
        late = listed and _seconds(levels[1].get("start", "")) > 0
    first = int(about.get("startNumber", 1))
    return [HEADLESS.format(first)] * (late and first > 1)


def _seconds(duration: str) -> float:
    match = _DURATION.fullmatch(duration)
    parts = zip(match.groups(), (86400, 3600, 60, 1), strict=True) if match else ()
    return sum(float(count or 0) * seconds for count, seconds in parts)
