"""A run as Markdown, for a pull request or a ticket."""

import re
from collections.abc import Callable, Iterator, Mapping
from urllib.parse import quote

from playlens.base.times import clock
from playlens.reporting.index import BUILD_WORDS, verdict
from playlens.reporting.rendering import counted
from playlens.results.history import FaultRecord
from playlens.results.result import Result
from playlens.results.stored import INDEX_FILE, REPORT_FILE, evidence_files
from playlens.results.summary import Group, Summary

MOST_CHARACTERS = 60_000  # a comment on GitHub takes 65,536
MOST_LISTED = 10  # places or log lines of a fault; recordings with a problem
_HARMLESS = re.compile(r"[A-Za-z]([A-Za-z ,;'\"()%]|[0-9]{1,4}\b|[.:](?= |[0-9]))*")
_LINKS = {"Before": ("baseline", "normal"), "After": ("recording", "still"), "Clip": ("clip",)}


def text(words: str) -> str:
    """As code if it could be read as anything but text. No escape stops a mention or a link."""
    if _HARMLESS.fullmatch(words := " ".join(words.split())):
        return words
    fence = "`" * (1 + max(map(len, re.findall("`+", words)), default=0))
    padding = " " * ("`" in words or not words)
    return f"{fence}{padding}{words}{padding}{fence}"


def markdown(
    summary: Summary, results: Mapping[str, Result], link: Callable[[str], str | None]
) -> str:
    """`results` are by folder name. `link` gives the address of a file, if that is there."""
    tone, words = verdict(summary)
    build = f" in build {text(summary.build)}" if summary.build else ""
    mark = {"bad": "❌", "good": "✅", "warn": "⚠️"}[tone]
    parts = [
        f"## {mark} {words}{build}",
        f"{counted(len(summary.recordings), 'recording')} · [Full report]({link(INDEX_FILE)})",
    ]
    parts += [f"Places: {summary.places.in_words()}."] if summary.places else []
    folders = {own.source: own.folder for own in summary.recordings if own.folder in results}
    problems = [own.error for own in summary.recordings if own.error] + [
        f"{result.source}: {line}"
        for result in results.values()
        for line in [*(() if result.complete else result.warnings), *result.log]
    ]
    parts += ["\n".join(f"- {text(line)}" for line in problems[:MOST_LISTED])] * bool(problems)
    if fixed := [own for own in summary.gone if own.record and own.record.state == "fixed"]:
        lines = [f"- {text(own.reason)} ({text(own.id)})" for own in fixed[:MOST_LISTED]]
        parts += [f"### Fixed: {counted(len(fixed), 'fault')}", "\n".join(lines)]
    for number, group in enumerate(summary.groups):
        if sum(map(len, parts)) > MOST_CHARACTERS - 8000:
            parts.append(f"{counted(len(summary.groups) - number, 'more fault')} in the report.")
            break
        folder = folders[group.findings[0].source]
        assert folder
        state = group.record.state if group.record else "known" if group.known else "new"
        parts.append(f"### {state.capitalize()}: {text(group.reason)}")
        parts.append("\n".join(_facts(group, folder, results, link)))
    return "\n\n".join(parts) + "\n"


def _facts(
    group: Group, folder: str, results: Mapping[str, Result], link: Callable[[str], str | None]
) -> Iterator[str]:
    yield f"- **Fault:** {text(group.id)}, of kind {text(group.kind)}"
    yield from _record_facts(group.record) if group.record else ()
    places = [f"{text(own.source)} at {clock(own.start)}" for own in group.findings[:MOST_LISTED]]
    more = len(group.findings) - len(places)
    yield f"- **Seen in:** {', '.join(places)}" + f" and {more} more" * bool(more)
    own = {(finding.source, finding.id) for finding in group.findings}
    lines = [
        line
        for result in results.values()
        for anomaly in result.anomalies or []
        if (result.source, anomaly.id) in own
        for line in anomaly.log + result.log
    ]
    yield from (f"- **Log:** {text(line)}" for line in list(dict.fromkeys(lines))[:MOST_LISTED])
    worst = group.findings[0].id
    files = evidence_files(1 + [own.id for own in results[folder].anomalies or []].index(worst))
    addresses = {
        label: next(filter(None, (link(f"{folder}/{files[role]}") for role in roles)), None)
        for label, roles in _LINKS.items()
    } | {"Report": f"{link(f'{folder}/{REPORT_FILE}')}#finding-{quote(worst)}"}
    yield "- " + " · ".join(f"[{label}]({to})" for label, to in addresses.items() if to)


def _record_facts(record: FaultRecord) -> Iterator[str]:
    builds = {words: getattr(record, name) for name, words in BUILD_WORDS.items()}
    if said := [f"{words} {text(name)}" for words, name in builds.items() if name]:
        yield f"- **Builds:** {', '.join(said)}"
    if record.note:
        yield f"- **Note:** {text(record.note)}"
    if ticket := record.ticket:
        is_address = ticket.startswith(("http://", "https://"))
        yield f"- **Ticket:** {f'<{address(ticket)}>' if is_address else text(ticket)}"


def address(url: str) -> str:
    """Without whatever would end a link."""
    return quote(url, safe="/:?#=&%@+,;~", errors="replace")
