"""The server behind `playlens open`: its guards, and what it writes."""

import http.client
import json
import signal
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest

import playlens
from playlens.tasks.serve import listening
from tests.nights import check, record, stain


def client(address):
    url = urlsplit(address)
    base = url.path.rpartition("/")[0]

    def ask(path, body=None, **headers):
        connection = http.client.HTTPConnection(url.hostname, url.port, timeout=30)
        path = path if path.startswith("/") else f"{base}/{path}"
        headers = ({"Origin": f"http://{url.netloc}"} if body else {}) | headers
        given = {name: value for name, value in headers.items() if value}
        connection.request("POST" if body else "GET", path, body and json.dumps(body), given)
        with connection.getresponse() as got:
            answer = SimpleNamespace(status=got.status, headers=got.headers, body=got.read())
        connection.close()
        return answer

    return ask


@pytest.fixture
def night():
    record("runs/a.mp4", 1, stain(1, 2))
    record("runs/b.mp4", 2, stain(2, 3, left=70))
    return check("runs", "out", history="history", build="1")


def verdicts(night, *given, shelf="findings"):
    return {
        f"playlens/{result.sha256}/{shelf}/{result.anomalies[0].id}": own and {"verdict": own}
        for result, own in zip(night.results, given, strict=False)
    }


def test_it_listens_on_loopback_alone(night):
    with listening(Path("out")) as (_, _, listener):
        assert listener.getsockname()[0] == "127.0.0.1"


def test_it_needs_its_token_its_host_and_its_origin(night, opened):
    ask, change = client(opened("out")), verdicts(night, "confirmed")
    assert ask("index.html").status == 200
    refused = [
        ask("/index.html"), ask("/"), ask("/guess/index.html"), ask("/x/.api/decisions", change),
        ask("index.html", Host="other.test"), ask("index.html", Origin="http://other.test"),
        ask(".api/decisions", change, Origin="http://other.test"),
        ask(".api/decisions", change, Origin="null"), ask(".api/decisions", change, Origin=None),
    ]  # fmt: skip
    assert {own.status for own in refused} == {403}
    assert not Path("out/decisions.json").exists()


def test_it_serves_only_the_folder_and_the_recordings_that_it_names(night, opened):
    Path("secret.txt").write_text("secret")
    Path("out/link.txt").symlink_to(Path("secret.txt").absolute())
    Path("out/.hidden").write_text("secret")
    Path("out/other.html").write_text("<script></script>")
    ask = client(opened("out"))
    outside = ["../secret.txt", "%2e%2e/secret.txt", "a/../../secret.txt", "..%2fruns/a.mp4"]
    for path in [*outside, f"./{Path('secret.txt').absolute()}", "link.txt", ".hidden", "a", "%00"]:
        assert ask(path).status == 404, path
    assert ask(".api/recordings/unknown").status == 404
    assert ask("other.html").headers["Content-Security-Policy"] == "sandbox"

    video = f".api/recordings/{night.results[0].sha256}"
    part = ask(video, Range="bytes=4-11")
    assert (part.status, part.body) == (206, Path("runs/a.mp4").read_bytes()[4:12])
    assert part.headers["Playlens-Same"] == "true"
    record("runs/a.mp4", 1)
    assert ask(video).headers["Playlens-Same"] == "false"


def test_decisions_reach_the_history_and_a_split_finding_becomes_a_fault(night, opened):
    ask = client(opened("out"))

    def states_after(changes):
        assert ask(".api/decisions", changes).status == 204
        return [own.state for own in playlens.history("history")]

    assert states_after(verdicts(night, "dismissed")) == ["new"]
    assert states_after(verdicts(night, "dismissed", "dismissed")) == ["intended"]
    assert states_after(verdicts(night, "confirmed")) == ["bug"]
    assert check("runs", "out", history="history", build="1").passed
    assert states_after(verdicts(night, None, None)) == ["new"]
    both = verdicts(night, "yes", shelf="apart") | verdicts(night, "confirmed", "dismissed")
    assert sorted(states_after(both)) == ["bug", "intended"]
    assert json.loads(ask(".api/decisions").body).keys() == both.keys()


def test_a_bad_request_changes_nothing(night, opened):
    ask = client(opened("out"))
    ask(".api/decisions", verdicts(night, "confirmed"))
    saved, modes = (
        Path("out/decisions.json").read_bytes(),
        f"playlens/{night.results[0].sha256}/modes/x",
    )
    for body in (
        7,
        {"x": 1},
        verdicts(night, "maybe"),
        {modes: {"start": 2, "end": 1, "mode": ""}},
    ):
        assert ask(".api/decisions", body).status in (400, 409)
    assert Path("out/decisions.json").read_bytes() == saved


def test_the_command_prints_its_address_and_ends_on_ctrl_c(night, cli):
    assert "holds no results" in cli("open", "runs").errors[0]
    command = [sys.executable, "-m", "playlens", "open", "out", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert b"playlens-server" in client(process.stdout.readline().strip())("").body
            process.send_signal(signal.SIGINT)
            assert process.wait(30) == 0
        finally:
            process.kill()
