"""The checks in tests/support/pages.py pass a sound page, and fail a faulty one."""

import pytest

from pages import check_page
from play_server import chromium

HEAD = """<!doctype html><html lang="en"><title>A page</title>
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


def check(browser, body):
    with browser.new_page() as page:
        page.set_content(HEAD + body)
        check_page(page)


def test_a_sound_page_passes_although_it_forbids_scripts(browser):
    check(browser, "<p>Words</p>")


@pytest.mark.parametrize(
    ("body", "finding"),
    [
        ('<p style="width:500px">Words</p>', "390 px.*scrolls sideways"),
        ('<p style="width:20px;overflow:auto">Elephants</p>', "clipped"),
        ('<p style="height:5px;overflow:hidden">Words</p>', "clipped"),
        ('<svg width="20"><text y="20">Elephants</text></svg>', "clipped"),
        ('<p style="color:#ccc">Words</p>', "color-contrast"),
    ],
)
def test_a_faulty_page_fails(browser, body, finding):
    with pytest.raises(AssertionError, match=finding):
        check(browser, body)
