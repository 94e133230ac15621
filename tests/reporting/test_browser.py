"""The pages in real browsers, opened from disk or from a local server."""

import json
import re
import shutil
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.request import urlopen

import pytest
from playwright.sync_api import expect

import playlens
from playlens.base.times import clock
from tests.helpers import GREY, flat, green_then_red, make_result, press_save, write_video
from tests.nights import check, record, stain, store

JENKINS = "sandbox allow-same-origin; default-src 'none'; img-src 'self'; style-src 'self';"
NORMAL = Path(__file__).parents[1] / "stored" / "normal-1.safetensors"
HOSTILE = "</script><img src=x onerror=boom()>"


@pytest.fixture
def serve(context):
    headers = {}

    class Handler(SimpleHTTPRequestHandler):
        def end_headers(self):
            for header in headers.items():
                self.send_header(*header)
            super().end_headers()

    def open_page(path, policy=None):
        headers.update({"Content-Security-Policy": policy} if policy else {})
        page = context.new_page()
        page.goto(f"http://127.0.0.1:{server.server_port}/{path}")
        return page

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever).start()
        yield open_page
        server.shutdown()


@pytest.fixture
def night():
    """One fault in two recordings, and another in the first."""
    record("runs/a.mp4", 1, stain(1, 2), stain(3.5, 4.5, chequered=True))
    record("runs/b.mp4", 2, stain(2, 3, left=70))
    return check("runs", "out")


def click_track(page, share, row):
    width = page.locator("#timeline").bounding_box()["width"]
    page.locator("#timeline").click(position={"x": 86 + share * (width - 86), "y": 30 + 22 * row})


def save_review(page):
    return press_save(page, "review.json")


def expect_decisions(page, *decisions):
    for card, decision in zip(page.locator("article").all(), decisions, strict=True):
        expect(card).to_have_attribute("data-decision", decision)


def copied(page, button):
    """Through the fallback for plain HTTP, which has no clipboard API."""
    page.evaluate("""() => {
        delete Navigator.prototype.clipboard;
        document.addEventListener("copy", () => (window.copied = document.activeElement.value));
    }""")
    button.click()
    return page.wait_for_function("window.copied").json_value()


def wait_for_video(page, name):
    page.wait_for_function(f"player.readyState > 1 && player.src.endsWith('{name}')")


def test_the_recording_plays_and_a_folder_sent_without_it_plays_its_preview(
    fakes, show, is_firefox
):
    playlens.analyze(green_then_red("run #1.mp4"), "out", modes="colours.toml")
    page = show("out/index.html")
    page.click("text=run #1.mp4")
    if is_firefox:
        expect(page.locator("#replaced")).to_contain_text("this browser can't check")
        page.click("text=Play it anyway")
    wait_for_video(page, "run%20%231.mp4")
    shutil.copytree("out", "sent/out")
    page = show("sent/out/run #1/report.html")
    wait_for_video(page, "preview.mp4")
    expect(page.locator("#replaced")).to_be_hidden()
    click_track(page, 0.75, 0)
    assert page.evaluate("player.currentTime") == pytest.approx(4.5, abs=0.05)
    page.keyboard.press("ArrowLeft")
    expect(page.locator("#now")).to_have_text("0:03.5")
    page.wait_for_function("document.querySelector('#hover video').currentTime > 4")


def test_a_replaced_video_gets_a_notice_and_its_review_is_refused(
    fakes, night, show, cli, is_firefox
):
    page = show("out/b/report.html")
    wait_for_video(page, "preview.mp4" if is_firefox else "b.mp4")
    page.keyboard.press("d")
    review = save_review(page)
    for seconds, notice in (
        (8, "has been replaced"),
        (5, "can't check" if is_firefox else "may have been replaced"),
    ):
        record("runs/b.mp4", 2, stain(2, 3, chequered=True), seconds=seconds)
        page.reload()
        expect(page.locator("#replaced")).to_contain_text(notice)
        wait_for_video(page, "preview.mp4")
    page.click("text=Play it anyway")
    wait_for_video(page, "b.mp4")

    for command in (("learn", review, "--extend", NORMAL), ("teach", review)):
        assert "is not the recording that was reviewed" in cli(*command).errors[0]
    assert not check("runs/b.mp4", "out", known=review).passed
    page.reload()
    page.set_input_files("#review-file", review)
    expect(page.locator("#message")).to_contain_text("Refused")
    expect_decisions(page, "undecided")


def test_one_decision_covers_a_group_and_one_file_the_night(night, show):
    index, report = show("out/index.html"), show("out/b/report.html")
    for key in "dnc":
        index.keyboard.press(key)
    expect(index.locator("#kept")).to_contain_text("in this browser alone")
    expect_decisions(report, "dismissed")
    review = save_review(index)
    recordings = json.loads(Path(review).read_text())["recordings"]
    assert [(len(r["dismissed"]), len(r["confirmed"])) for r in recordings] == [(1, 1), (1, 0)]
    index.select_option("#filters [name=state]", "confirmed")
    expect(index.locator(".fault:visible")).to_have_count(1)

    assert playlens.learn(review, "next.normal", extend=NORMAL).dismissed == 2
    shutil.rmtree("runs")
    tomorrow = check(record("c.mp4", 3, stain(left=40)), "tomorrow", known=review)
    assert tomorrow.passed and tomorrow.groups[0].id == night.groups[0].id
    expect(show(tomorrow.index).locator(".fault .badge")).to_have_text("Known false alarm")

    index.evaluate("localStorage.clear()")
    index.goto(index.url)
    expect_decisions(index, "undecided", "undecided")
    index.set_input_files("#review-file", review)
    expect_decisions(index, "dismissed", "confirmed")


def test_decisions_outlive_a_second_tab_and_another_analysis(night, show):
    first, second = show("out/a/report.html"), show("out/a/report.html")
    first.locator("[data-action=confirmed]").first.click()
    second.locator("[data-action=dismissed]").last.click()
    for page in (first, second):
        expect_decisions(page, "confirmed", "dismissed")
    again = check("runs/a.mp4", "out", reading=playlens.ReadOptions(start=1.2))
    assert again.results[0].anomalies[0].id != night.results[0].anomalies[0].id
    first.reload()
    expect_decisions(first, "confirmed", "dismissed")


def test_a_corrected_span_is_taught_and_a_shortened_one_loses_its_rest(fakes, show):
    write_video(
        "run.mp4", [flat((30, 200, 30))] * 30 + [flat((200, 30, 30))] * 30 + [flat(GREY)] * 30
    )
    page = show(playlens.analyze("run.mp4", "out", modes="colours.toml").reports[0])
    click_track(page, 0.5, 0)
    hints = {"2": "must come after the start", "500": "lies outside", "0:05.0": "Click a span"}
    for end, hint in hints.items():
        page.fill("[name=end]", end)
        page.keyboard.press("Enter")
        expect(page.locator("[name=hint]")).to_contain_text(hint)
    expect(page.locator("#corrections li")).to_have_text(
        [re.compile("0:03.0 . 0:05.0: threat"), re.compile("0:05.0 . 0:06.0: no mode")]
    )
    page.fill("[name=end]", "6")
    page.fill("[name=mode]", "thraet")
    page.keyboard.press("Enter")
    expect(page.locator("[name=hint]")).to_contain_text("Did you mean threat?")
    page.fill("[name=mode]", "Boss")
    page.keyboard.press("Enter")
    playlens.teach(save_review(page), "taught", modes="colours.toml")
    [result] = playlens.analyze("run.mp4", "out", modes="taught").results
    assert [(span.mode, span.start, span.end) for span in result.modes] == [
        ("explore", 0, 3),
        ("boss", 3, 6),
    ]
    page.reload()
    expect(page.locator("#corrections li")).to_contain_text("on an earlier analysis")
    expect(show("out/index.html").locator("#shares tr")).to_have_count(5)


def test_two_hours_of_findings_and_ten_modes(show):
    spans = [(f"{HOSTILE} {n * n % 19}", n * 3, n * 3 + 3) for n in range(2400)]
    anomalies = [(n * 20, n * 20 + 4, "is black" if n % 3 else HOSTILE) for n in range(300)]
    result = make_result(spans, anomalies, 7200, source=HOSTILE * 3)
    page = show(playlens.report(store("out", {"long": result})).reports[0])
    cards = page.locator(".finding")
    assert page.locator("img").count() == 0 and page.locator(".moves [scope=row]").count() == 10

    page.keyboard.press("n")
    expect(page.locator("#now")).to_have_text("0:22.0")  # its peak, not its start
    cards.nth(150).evaluate("card => (card.parentNode.scrollTop = card.offsetTop)")
    page.keyboard.press("c")
    cards.nth(152).locator("h3").click()
    page.keyboard.press("c")
    for key in ("Shift+ArrowRight", "Shift+ArrowRight", "c"):  # the video reaches the next one
        page.keyboard.press(key)
    page.select_option("[name=state]", "confirmed")
    expect(page.locator(".finding:visible .rank")).to_have_text(["151", "153", "154"])

    page.select_option("[name=state]", "")
    page.select_option("[name=kind]", "black")
    page.fill("[name=from]", "1:00:00")
    page.fill("[name=to]", "61:01")
    expect(page.locator(".finding:visible .rank")).to_have_text(["182", "183"])

    page.set_viewport_size({"width": 360, "height": 740})
    for address in (page.url, Path("out/index.html").resolve().as_uri()):
        page.goto(address)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_findings_are_readable_under_the_policy_of_jenkins(night, serve):
    page = serve("out/index.html", JENKINS)
    for link in (".fault .evidence a", None):
        card = page.locator("article").first
        expect(card).to_contain_text("Placeholder magenta covers")
        expect(card).to_have_css("border-top-style", "solid")
        expect(card.locator("img").first).to_have_js_property("naturalWidth", 128)
        expect(page.locator("#unscripted")).to_be_visible()
        assert page.locator("button:not(.link):visible, select:visible, [style]").count() == 0
        if link:
            page.locator(link).first.click()


def test_a_bug_report_is_copied_without_a_clipboard_api_and_leads_to_its_evidence(night, serve):
    for path in ("out/index.html", "out/a/report.html"):
        page = serve(path)
        text = copied(page, page.locator("[data-action=copy]").first)
        assert text.startswith("## placeholder magenta") and "/runs/" in text
        assert ("Also in" in text) == ("index" in path)
        links = dict(re.findall(r"\*\*(\w+):\*\* <(http.*)>", text))
        assert {"After", "Clip", "Report"} <= set(links)
        assert all(urlopen(link).status == 200 for link in links.values())
    page.goto(links["Report"].rpartition("#")[0] + f"#finding-{night.results[0].anomalies[1].id}")
    expect(page.locator("#now")).to_have_text(clock(night.results[0].anomalies[1].peak))


def test_a_server_that_sends_only_whole_files_seeks_and_confirms_the_video(night, serve):
    page = serve("out/b/report.html")
    page.wait_for_function("player.readyState > 1 && player.src.startsWith('blob:')")
    page.wait_for_function("Math.abs(player.currentTime - 2.5) < 0.6")
    expect(page.locator("#replaced")).to_be_hidden()
    expect(page.locator("#quality")).to_be_empty()


def test_opened_pages_save_each_decision_and_share_it(night, opened, visit):
    index = visit(address := opened("out"))
    report = visit(address.replace("index.html", "b/report.html"))
    report.wait_for_function("player.readyState > 1 && player.src.includes('/recordings/')")
    expect(report.locator("#replaced")).to_be_hidden()
    report.click("[data-action=confirmed]")
    for key in ("n", "Space"):
        report.keyboard.press(key)
    expect(report.locator("#play")).to_have_text("Pause")
    expect_decisions(report, "confirmed")
    assert not report.evaluate("player.controls")

    index.bring_to_front()
    group = index.locator(".fault").first
    expect(group.locator(".tally")).to_have_text("1 confirmed, 1 open")
    group.locator("[data-action=dismissed]").click()
    index.click("#message button")
    expect(group.locator(".tally")).to_have_text("1 confirmed, 1 open")
    group.locator("[data-action=split]").first.click()
    expect_decisions(index, "confirmed", "undecided", "undecided")
    index.locator("[data-action=dismissed]").nth(1).click()
    index.locator("[data-action=dismissed]").nth(2).click()
    expect_decisions(report, "confirmed")
    other = visit(address.replace("index.html", "a/report.html"))
    expect_decisions(other, "dismissed", "dismissed")
    expect(index.locator("#kept")).to_be_hidden()
    again = check("runs", "out")
    assert again.passed and {own.verdict for own in again.groups} >= {"dismissed"}


def test_keys_and_filters_outlast_a_visit_to_a_report(night, opened, visit):
    page = visit(opened("out"))
    page.evaluate("addEventListener('unload', () => {})")  # or the browser would keep it alive
    page.fill("#filters [name=text]", "magenta")
    page.keyboard.press("Enter")
    page.select_option("#filters [name=state]", "new")
    page.keyboard.press("n")
    page.locator(".fault.current .evidence a").click()
    page.wait_for_url(re.compile("report.html"))
    page.evaluate("history.back()")
    page.wait_for_url(re.compile("index.html"))
    expect(page.locator("#filters [name=state]")).to_have_value("new")
    expect(page.locator(".fault").last).to_have_class(re.compile("current"))
    page.keyboard.down("d")
    page.keyboard.down("d")  # as a key that is held repeats
    expect_decisions(page, "undecided", "dismissed")


def test_a_groups_bug_report_leaves_out_what_was_dismissed(night, opened, visit):
    index = visit(address := opened("out"))
    worst = Path(night.groups[0].findings[0].source).stem
    report = visit(address.replace("index.html", f"{worst}/report.html"))
    report.click(f"#finding-{night.groups[0].findings[0].id} [data-action=dismissed]")
    index.bring_to_front()
    expect(index.locator(".tally").first).to_have_text("1 dismissed, 1 open")
    text = copied(index, index.locator("[data-action=copy]").first)
    assert f"{worst}.mp4" not in text and "127.0.0.1" not in text and "anomaly-" in text


def test_a_baseline_is_compared_in_the_large_player(show):
    record("good/a.mp4", 1)
    page = show(check(record("a.mp4", 1, stain()), "out", baseline="good").reports[0])
    page.click(".finding [value=wipe]")
    assert page.locator("#large .layers").bounding_box()["width"] > 120
    expect(page.locator("#large .wipe")).to_be_visible()
    page.keyboard.press("c")
    expect_decisions(page, "confirmed")
    page.keyboard.press("b")
    expect(page.locator("#large")).to_be_hidden()
