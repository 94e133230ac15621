"""`report`: the pages of an output folder again, from its stored results alone."""

from pathlib import Path

from playlens.base.errors import PlaylensError, collecting
from playlens.base.types import PathLike
from playlens.results.result import load_result
from playlens.results.stored import INDEX_FILE, REPORT_FILE, RESULT_FILE, SUMMARY_FILE
from playlens.results.summary import last_run
from playlens.tasks.analyze import Analyzed
from playlens.tasks.overview import check_output, owning, stored_results, write_overview
from playlens.tasks.result_files import write_page


def report(folder: PathLike = "playlens-out") -> Analyzed:
    """Write the reports and the index again. It needs no recording and no model.

    Args:
        folder: What `analyze` or `watch` wrote, with any release; or one recording's folder in it.
    """
    folder, failures = Path(folder), list[str]()
    if (folder / RESULT_FILE).exists():
        write_page(folder, result := load_result(folder), {})
        return Analyzed([result], [folder / REPORT_FILE], [], folder / REPORT_FILE)
    if not (any(folder.glob(f"*/{RESULT_FILE}")) or (folder / SUMMARY_FILE).exists()):
        raise PlaylensError(
            f"{folder}: holds no results; give the folder that `playlens analyze` wrote"
        )
    with owning(folder):
        check_output(folder, keep_damaged=True)
        results = stored_results(folder, failures)
        run = last_run(folder, results)
        for name, result in results.items():
            with collecting(failures):
                write_page(folder / name, result, {})
        summary = write_overview(folder, run, run.known)
    reports = [folder / name / REPORT_FILE for name in results]
    index, groups = folder / INDEX_FILE, summary.groups
    return Analyzed(list(results.values()), reports, failures, index, groups, passed=summary.passed)
