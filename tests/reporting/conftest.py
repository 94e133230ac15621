import shutil
import threading
from contextlib import ExitStack
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from playlens.tasks.serve import listening

PROGRAMS = {
    "chromium": ("chromium", "chromium-browser", "google-chrome"),
    "firefox": ("firefox-esr", "firefox"),
}


@pytest.fixture(scope="module", params=PROGRAMS)
def browser(request):
    if not (path := next(filter(None, map(shutil.which, PROGRAMS[request.param])), None)):
        pytest.skip(f"needs {request.param} on the PATH")
    with sync_playwright() as playwright:
        if request.param == "firefox":
            yield playwright.firefox.launch(executable_path=path, channel="moz-firefox")
        else:
            yield playwright.chromium.launch(executable_path=path, args=["--disable-quic"])


@pytest.fixture
def is_firefox(browser):
    return browser.browser_type.name == "firefox"


@pytest.fixture
def context(browser):
    context, errors = browser.new_context(), []
    context.on("weberror", lambda error: errors.append(error.error))
    expect.set_options(timeout=15_000)
    context.set_default_timeout(15_000)
    yield context
    context.close()
    assert [own for own in errors if "settings blocked" not in own.message] == []  # by a policy


@pytest.fixture
def opened():
    """Runs `playlens open` on a folder, and gives the address that it prints."""
    with ExitStack() as stack:

        def start(folder):
            address, server, listener = stack.enter_context(listening(Path(folder).absolute()))
            thread = threading.Thread(target=server.run, args=[[listener]])
            thread.start()
            stack.callback(thread.join)
            stack.callback(setattr, server, "should_exit", True)
            return address

        yield start


@pytest.fixture
def visit(context):
    def open_page(address):
        page = context.new_page()
        page.goto(address)
        page.wait_for_function("!document.getElementById('unscripted')")
        return page

    return open_page


@pytest.fixture
def show(context, visit):
    """Each call opens a tab. A page from disk must ask no server for anything."""
    asked = []
    context.on("request", lambda request: request.url.startswith("http") and asked.append(request))
    yield lambda path: visit(Path(path).resolve().as_uri())
    assert asked == []
