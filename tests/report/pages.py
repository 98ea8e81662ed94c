"""Playwright helpers for a report."""


class MonitoredPage:
    """An offline page that records console messages, errors, dialogs and external requests."""

    def __init__(self, browser, file, width=1280, scripts=True, **options):
        self.errors = []
        self.external_requests = []
        self.url = file.as_uri()
        self.page = browser.new_page(
            viewport={"width": width, "height": 800},
            java_script_enabled=scripts,
            offline=True,
            **options,
        )
        self.page.set_default_timeout(60_000)
        self.page.on("console", lambda message: self.errors.append(message.text))
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        self.page.on("dialog", self._record_dialog)
        self.page.on("request", self._record_request)
        self.page.goto(self.url)

    def _record_dialog(self, dialog):
        self.errors.append(dialog.message)
        dialog.dismiss()

    def _record_request(self, request):
        if request.url != self.url and not request.url.startswith(("data:", "blob:")):
            self.external_requests.append(request.url)


def wait_until_drawn(explorer):
    """Scroll an explorer into view, wait for its charts, and return it."""
    explorer.evaluate("(root) => root.closest('details')?.setAttribute('open', '')")
    explorer.scroll_into_view_if_needed()
    explorer.locator(".terms .chart .point").first.wait_for(state="attached")
    return explorer


def open_explorer(page, study_name):
    return wait_until_drawn(page.locator(f'[data-study="{study_name}"]'))


def get_chart_geometry(chart):
    """Return a string that changes whenever one of the chart's paths or images does."""
    return chart.locator(".cartesianlayer :is(path, image)").evaluate_all(
        """(shapes) => shapes.flatMap(
            (shape) => ["d", "transform", "href"].map((name) => shape.getAttribute(name))).join()"""
    )


def list_overflowing_text(locator):
    """Return the text of each matched element whose content is wider than its box."""
    return locator.evaluate_all(
        """(elements) => elements
            .filter((element) => element.scrollWidth > element.clientWidth + 1)
            .map((element) => element.textContent)"""
    )
