"""Debian's Chromium, headless, on pages that a test has written."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from tests.support.outside import need

FIRST_PLOTS = "() => document.querySelector('.plot.drawn .main-svg')"


@contextmanager
def chromium():
    need("chromium")
    with sync_playwright() as playwright:
        no_hosts = "--host-resolver-rules=MAP * ~NOTFOUND"
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-gpu", no_hosts]
        )
        yield browser
        browser.close()


@contextmanager
def visit(browser, path, **options):
    """The page. Fails if it asks for anything but its own file, or logs an error."""
    page = browser.new_page(**{"viewport": {"width": 1280, "height": 900}, **options})
    requests, errors = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(error.stack))
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    try:
        page.goto(path.as_uri())
        yield page
    finally:
        page.close()
    assert requests == [path.as_uri()]
    assert not errors
