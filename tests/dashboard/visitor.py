"""A person at Horizon, in a real browser."""

from sandbox.site import PASSWORD


class Visitor:
    def __init__(self, browser, url, name):
        self.url = url
        self.page = browser.new_context(viewport={"width": 1280, "height": 900}).new_page()
        self.page.set_default_timeout(90_000)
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

    def _menu(self, object_id):
        if object_id is None:
            return self.page.locator(".detail-actions .actions_column")
        return self.row(object_id).locator(".actions_column")

    def actions(self, object_id=None):
        """The labels in a row's menu, or by default in that of a details page."""
        self._menu(object_id).wait_for(state="attached")
        labels = self._menu(object_id).locator(".data-table-action").all_text_contents()
        return [label.strip() for label in labels]

    def choose(self, object_id, label):
        """Click an action of a row, and wait for the dialog that it opens."""
        menu = self._menu(object_id)
        action = menu.get_by_text(label, exact=True)
        action.wait_for(state="attached")
        if not action.is_visible():
            menu.locator(".dropdown-toggle").click()
        action.click()
        return self.dialog()

    def act(self, label):
        """The same, on a details page."""
        return self.choose(None, label)

    def follow(self, text):
        """Click a link in a message or on the page, and wait for the dialog that it opens."""
        self.page.locator("a.ajax-modal:visible", has_text=text).last.click()
        return self.dialog()

    def waive(self, reason="planned"):
        """Take the waiver that a refusal offers. Returns what its dialog said."""
        dialog = self.follow("just this change with a waiver")
        said = " ".join(dialog.inner_text().split())
        dialog.locator("#id_reason").fill(reason)
        self.submit()
        return said

    def dialog(self):
        dialog = self.page.locator(".modal:visible:has(.modal-footer)")
        dialog.wait_for()
        return dialog

    def submit(self):
        """Confirm the dialog, and wait for the page that follows."""
        with self.page.expect_navigation():
            self.dialog().locator(".modal-footer").locator(".btn-primary, .btn-danger").last.click()

    def submit_in_vain(self):
        """Confirm a dialog that is to stay open. Returns its error."""
        self.dialog().locator(".modal-footer .btn-primary").click()
        return self.text(".modal:visible fieldset .alert-danger")

    def refusal(self):
        """Confirm the dialog. Returns the one message that explains why nothing came of it."""
        self.submit()
        assert len(self.errors()) == 1, self.errors()
        text = self.text(".messages .port-lock-refusal")
        assert "server" not in text.replace("name servers", "") and "openstack" not in text, text
        return text

    def said(self, level):
        """The text of each message of that level, such as warning."""
        alerts = self.page.locator(f".messages .alert-{level}").all_inner_texts()
        return [" ".join(text.split()).partition(": ")[2] for text in alerts]

    def errors(self):
        """The visible text of each error message, once there is one."""
        alerts = self.page.locator(".messages .alert-danger:visible")
        self.page.locator(".messages .alert-danger:visible, a:text-is('Login')").first.wait_for()
        page = self.page.content().lower()
        assert "unauthorized:" not in page and "not authorized" not in page
        assert "/auth/login" not in self.page.url
        return [" ".join(text.split()).removeprefix("Error: ") for text in alerts.all_inner_texts()]
