"""A headless Chromium that opens exported web pages from local files."""

import os
import shutil

import pytest

PHONE_SIZE, PROJECTOR_SIZE = (390, 760), (1280, 720)
_CHROMIUM_FLAGS = (
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
)


class Browser:
    def __init__(self, profile_directory):
        """Start Chromium with an empty `profile_directory`, or skip the test if Chromium is not on PATH."""
        chromium_path, driver_path = shutil.which("chromium"), shutil.which("chromedriver")
        if not (chromium_path and driver_path):
            pytest.skip(f"PATH lacks a browser: chromium={chromium_path}, chromedriver={driver_path}.")
        webdriver = pytest.importorskip("selenium.webdriver")
        options = webdriver.ChromeOptions()
        options.binary_location = chromium_path
        options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
        is_root = hasattr(os, "geteuid") and os.geteuid() == 0
        for flag in (*_CHROMIUM_FLAGS, f"--user-data-dir={profile_directory}", *["--no-sandbox"] * is_root):
            options.add_argument(flag)
        self.driver = webdriver.Chrome(options, webdriver.ChromeService(driver_path))

    def open_page(self, path, size=PROJECTOR_SIZE):
        """Open the file `path` on a screen of `size`, and wait until its first slide is displayed."""
        metrics = {"width": size[0], "height": size[1], "deviceScaleFactor": 1, "mobile": size == PHONE_SIZE}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
        self.driver.execute_cdp_cmd("Emulation.setTouchEmulationEnabled", {"enabled": size == PHONE_SIZE})
        self.driver.get(path.as_uri())
        self.wait_until(self.find_element("#slide").is_displayed)

    def wait_until(self, condition, timeout_s=30):
        from selenium.webdriver.support.wait import WebDriverWait

        WebDriverWait(self.driver, timeout_s, poll_frequency=0.05).until(lambda _: condition())

    def find_element(self, selector):
        return self.driver.find_element("css selector", selector)

    def get_text(self, selector):
        """Return the visible text of the first element that matches `selector`."""
        return self.find_element(selector).text

    def click_element(self, selector):
        self.find_element(selector).click()

    def press_key(self, key, selector="body"):
        """Press the key named `key`, such as "END", in the first element that matches `selector`."""
        from selenium.webdriver import Keys

        self.find_element(selector).send_keys(getattr(Keys, key))

    def select_slide(self, slide_index):
        self.click_element(f'#slide-list option[value="{slide_index}"]')

    def swipe_horizontally(self, start_x, end_x, y=200):
        for event_type, x in (("touchStart", start_x), ("touchMove", end_x), ("touchEnd", None)):
            touch_points = [] if x is None else [{"x": x, "y": y}]
            self.driver.execute_cdp_cmd("Input.dispatchTouchEvent", {"type": event_type, "touchPoints": touch_points})

    def read_errors(self):
        """Return the console errors since the last call."""
        return [entry["message"] for entry in self.driver.get_log("browser")]
