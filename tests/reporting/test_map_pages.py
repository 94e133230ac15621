"""The map, and the page of spots."""

import numpy as np
import pytest
from playwright.sync_api import expect

import playlens
from playlens.footage.images import jpeg_of
from playlens.modes.teaching import PictureExample
from playlens.tasks.taught_signs import spots_page
from tests.helpers import scenery, walk, write_video


@pytest.fixture(scope="module")
def game_map(tmp_path_factory):
    folder = tmp_path_factory.mktemp("map")
    videos = [write_video(folder / f"{n} <b>#.mp4", walk(np.arange(n, 800, 7))) for n in (0, 3)]
    playlens.analyze(videos, folder / "out", no_modes=True, checks=True)
    return playlens.map(folder / "out")


def test_a_click_on_a_place_plays_its_visits_in_turn(game_map, show):
    page = show(game_map.page)
    visit = max(game_map.visits, key=lambda own: own.start)
    page.locator(f'#map [data-place="{visit.place}"]').click()
    page.wait_for_function(f"document.querySelector('video').currentTime > {visit.start - 1}")
    expect(page.locator(".road.lit").first).to_be_attached()
    expect(page.locator("#visits [aria-pressed]")).to_contain_text("3 <b>#.mp4")
    page.keyboard.press("Escape")
    expect(page.locator("#visits")).to_be_hidden()


def test_dragging_a_box_gives_the_option_that_marks_it(show, tmp_path):
    example = PictureExample(*[None] * 3, ["foe's bar"], "a", 0, jpeg=jpeg_of(scenery(0)))
    (tmp_path / "spots.html").write_text(spots_page([example], {"foe's bar": []}, {}), "utf-8")
    page = show("spots.html")
    box = page.locator(".shot").bounding_box()
    for share, press in ((0.5, page.mouse.down), (0.2, page.mouse.up)):
        page.mouse.move(box["x"] + share * box["width"], box["y"] + share * box["height"])
        press()
    expect(page.locator("code")).to_have_text("--spot 'foe'\\''s bar=0.20,0.20,0.50,0.50'")
