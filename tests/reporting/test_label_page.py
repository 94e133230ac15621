"""The labelling page in real browsers."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

import playlens
from tests.helpers import BLUE, GREEN, GREY, RED, flat, press_save, write_video

# Found and clicked in one step, since a button that is redrawn meanwhile has left the page.
SECOND_CLICK = """document.querySelector('#modes button')
  .dispatchEvent(new MouseEvent('click', {bubbles: true, detail: 2}))"""


@pytest.mark.usefixtures("fakes")
def test_answering_by_keyboard_survives_a_reload_and_teaches(show):
    colours = [GREEN, RED, BLUE, GREY, (200, 200, 30)]
    video = write_video("a, <b>.mp4", [flat(colour) for colour in colours for _ in range(30)])
    page = show(playlens.label(video, modes="colours.toml").page)
    expect(page.locator("#place")).to_contain_text("a, <b>.mp4")
    expect(page.locator('#modes [aria-pressed="true"]')).to_contain_text("explore")
    page.wait_for_function("document.getElementById('clip').currentTime > 0")
    for key in ("Enter", "3", "Backspace", "Shift+Digit2", "Enter"):
        page.keyboard.press(key)
    page.keyboard.type("Boss <i>2\n")
    page.keyboard.press("1")
    page.reload()
    expect(page.locator("#progress")).to_have_text("4 of 5 answered")
    page.click("#undo")
    page.keyboard.press("4")
    press_save(page, "moments.csv")
    modes = [line.rpartition(",")[2] for line in Path("moments.csv").read_text().splitlines()]
    assert modes == ["mode", "explore", "threat;explore", "boss <i>2", "boss <i>2", "?"]
    taught = playlens.teach("moments.csv", modes="colours.toml")
    assert taught.examples == {"explore": 2, "threat": 1, "boss <i>2": 2}


@pytest.fixture
def asked(fakes):
    colours = [GREEN, RED, BLUE, GREY, (200, 200, 30)]
    video = write_video("a.mp4", [flat(colour) for colour in colours for _ in range(30)])
    return playlens.label(video, "ask", modes="colours.toml")


def test_two_tabs_answer_into_the_folder_and_teach_needs_no_download(asked, opened, visit, cli):
    teach = ("teach", asked.moments, "--modes", "colours.toml")
    assert "nobody has answered" in cli(*teach).errors[0]
    first, second = (visit(address) for address in [opened("ask")] * 2)
    for page in (first, second):
        expect(page.locator("#progress")).to_have_text("0 of 5 answered")
    first.locator("#modes button").first.click()
    first.evaluate(SECOND_CLICK)
    expect(first.locator("#progress")).to_have_text("1 of 5 answered")
    second.locator("#steps button").nth(2).click()
    second.keyboard.type("3d map\n")
    second.click("#unsure")
    expect(first.locator("#progress")).to_have_text("2 of 5 answered")
    expect(first.locator("#save")).to_be_hidden()
    taught = playlens.teach(asked.moments, modes="colours.toml")
    assert taught.examples == {"threat": 1, "3d map": 1}


def test_two_tabs_from_disk_keep_all_their_answers(asked, show):
    first, second = show(asked.page), show(asked.page)
    for page, step in ((first, 0), (second, 3), (first, 1)):
        page.locator("#steps button").nth(step).click()
        page.keyboard.press("Enter")
    expect(first.locator("#kept")).to_contain_text("in this browser alone")
    second.reload()
    expect(second.locator("#progress")).to_have_text("3 of 5 answered")
