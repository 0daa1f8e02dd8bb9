"""Can a model find its way around your own application?

    pip install playwright
    pytest examples/test_my_app.py --venus-endpoint=ocr

It uses the `chromium` on PATH, or else the one from `playwright install chromium`.
"""

import shutil

import pytest
from playwright.sync_api import sync_playwright

PAGE = """
<style>body, button { font: 20px sans-serif; margin: 24px; padding: 8px 20px }</style>
<h1>Your profile</h1>
<button id="save">Save changes</button>
<button id="delete">Delete account</button>
"""


@pytest.fixture(scope="module")
def page():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 800, "height": 400})
        page.set_content(PAGE)  # or page.goto(your application)
        yield page


@pytest.mark.parametrize(
    ("instruction", "selector"), [("save my changes", "#save"), ("delete my account", "#delete")]
)
def test_the_model_finds_the_button(ground, page, instruction, selector):
    box = page.locator(selector).bounding_box()
    corners = box["x"], box["y"], box["x"] + box["width"], box["y"] + box["height"]

    # With scale="css" the screenshot is in the same pixels as the box, on any display.
    prediction = ground(page.screenshot(scale="css"), instruction)

    assert prediction.hits(corners)
