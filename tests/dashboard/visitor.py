"""A person at Horizon, in a real browser."""

from sandbox.site import PASSWORD


class Visitor:
    def __init__(self, browser, url, name):
        self.url = url
        self.page = browser.new_context(viewport={"width": 1280, "height": 900}).new_page()
        self.page.set_default_timeout(180_000)
        # A light page: the usual first one asks every service for its usage.
        self.open("/auth/login/?next=/settings/")
        self.page.fill("#id_username", name)
        self.page.fill("#id_password", PASSWORD)
        with self.page.expect_navigation():
            self.page.click("#loginBtn")

    def open(self, path):
        response = self.page.goto(self.url + path)
        assert response.ok, f"{response.status} for {path}"
        return self

    def text(self, selector="#content_body"):
        """What can be seen there, on one line."""
        return " ".join(self.page.locator(selector).inner_text().split())

    def row(self, object_id):
        return self.page.locator(f'tr[data-object-id="{object_id}"]:visible')

    def cells(self, object_id):
        self.row(object_id).wait_for()
        return [
            " ".join(text.split()) for text in self.row(object_id).locator("td").all_inner_texts()
        ]

    def choose(self, object_id, label):
        """Click an action of a row, and wait for the dialog that it opens."""
        row = self.row(object_id)
        action = row.locator(".actions_column").get_by_text(label, exact=True)
        action.wait_for(state="attached")
        if not action.is_visible():
            row.locator(".dropdown-toggle").click()
        action.click()
        return self.dialog()

    def dialog(self):
        dialog = self.page.locator(".modal:visible:has(.modal-footer)")
        dialog.wait_for()
        return dialog

    def submit(self):
        """Confirm the dialog, and wait for the page that follows."""
        with self.page.expect_navigation():
            self.dialog().locator(".modal-footer").locator(".btn-primary, .btn-danger").last.click()

    def errors(self):
        """The visible text of each error message, once there is one."""
        alerts = self.page.locator(".messages .alert-danger:visible")
        self.page.locator(".messages .alert-danger:visible, a:text-is('Login')").first.wait_for()
        page = self.page.content().lower()
        assert "unauthorized:" not in page and "not authorized" not in page
        assert "/auth/login" not in self.page.url
        return [" ".join(text.split()).removeprefix("Error: ") for text in alerts.all_inner_texts()]
