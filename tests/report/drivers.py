"""WebDriver sessions for the installed browsers. Explicit paths prevent any driver download."""

import os
import shutil
import subprocess
from contextlib import contextmanager

import pytest
from selenium import webdriver

OFFLINE_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]


def find_executable(*names):
    """Return the path of the first of `names` on PATH, or skip the test."""
    for name in names:
        if path := shutil.which(name):
            return path
    pytest.skip(f"there is no {names[0]} on PATH")


def start_chromium(download_directory):
    options = webdriver.ChromeOptions()
    options.binary_location = find_executable("chromium", "chromium-browser")
    for argument in ("--headless", "--no-sandbox", "--disable-dev-shm-usage", *OFFLINE_FLAGS):
        options.add_argument(argument)
    options.add_experimental_option(
        "prefs", {"download.default_directory": str(download_directory)}
    )
    return webdriver.Chrome(options, webdriver.ChromeService(find_executable("chromedriver")))


def start_firefox(download_directory):
    options = webdriver.FirefoxOptions()
    options.binary_location = find_executable("firefox-esr", "firefox")
    options.add_argument("--headless")
    options.set_preference("network.dns.disabled", True)
    options.set_preference("browser.download.folderList", 2)
    options.set_preference("browser.download.dir", str(download_directory))
    options.set_preference("browser.download.alwaysOpenPanel", False)
    options.set_preference("browser.download.viewableInternally.enabledTypes", "")
    return webdriver.Firefox(options, webdriver.FirefoxService(find_executable("geckodriver")))


@contextmanager
def start_webkit(download_directory):
    """WebKit has no headless mode, so it runs on a virtual display. It downloads nothing."""
    driver_path = find_executable("WebKitWebDriver")
    command = [
        find_executable("Xvfb"),
        "-displayfd",
        "1",
        "-screen",
        "0",
        "1400x1000x24",
        "-nolisten",
        "tcp",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as display_server:
        try:
            environment = os.environ | {"DISPLAY": f":{display_server.stdout.readline().strip()}"}
            service = webdriver.WebKitGTKService(driver_path, env=environment)
            with webdriver.WebKitGTK(webdriver.WebKitGTKOptions(), service) as browser:
                yield browser
        finally:
            display_server.terminate()


LAUNCHERS = {"chromium": start_chromium, "firefox": start_firefox, "webkit": start_webkit}
