"""`export`: the last run's verdict and faults as Markdown."""

from pathlib import Path
from urllib.parse import urlsplit

from playlens.base.errors import PlaylensError
from playlens.base.types import PathLike
from playlens.reporting.markdown import address, markdown
from playlens.reporting.rendering import url
from playlens.results.result import load_result
from playlens.results.stored import SUMMARY_FILE, load
from playlens.results.summary import Summary
from playlens.tasks.overview import as_decided


def export(folder: PathLike = "playlens-out", *, base_url: str | None = None) -> str:
    """Markdown for a pull request or a ticket.

    Args:
        folder: What `analyze` wrote.
        base_url: Where colleagues find that folder. Without it, links are relative to the folder.
    """
    folder = Path(folder)
    if not (folder / SUMMARY_FILE).is_file():
        raise PlaylensError(
            f"{folder}: has no {SUMMARY_FILE}; give the folder that `playlens analyze` wrote"
        )
    base = urlsplit(address(base_url or "."))
    if base_url and not (base.scheme in ("http", "https") and base.netloc):
        raise PlaylensError(f"{base_url}: is no web address; begin --base-url with https://")

    def link(name: str) -> str | None:
        whole = base._replace(path=f"{base.path.rstrip('/')}/{url(name)}", fragment="")
        return whole.geturl() if (folder / name).exists() else None

    summary = as_decided(load(folder / SUMMARY_FILE, Summary), folder)
    names = [entry.folder for entry in summary.recordings if entry.folder]
    return markdown(summary, {name: load_result(folder / name) for name in names}, link)
