"""What the frame relies on that Dash does not promise. Each test fails when Dash moves."""


def test_dash_still_ships_the_polyfill_whose_slow_trim_is_undone(user):
    user.open("")
    polyfill = user.page.locator("script[src*='polyfill']").get_attribute("src")
    assert user.page.evaluate(
        """async (source) => {
            const frame = document.body.appendChild(document.createElement("iframe"));
            const strings = frame.contentWindow.String.prototype, native = strings.trim;
            const script = Object.assign(document.createElement("script"), { src: source });
            await new Promise((loaded) => {
                script.onload = loaded;
                frame.contentDocument.body.append(script);
            });
            return strings.trim !== native;
        }""",
        polyfill,
    ), "Dash no longer replaces trim: delete the repair in assets/panels.js"


def test_a_lost_server_and_a_lost_cookie_are_told(user):
    user.open("").context.clear_cookies()
    try:
        user.page.click("#go-saved")
        user.page.locator("#toast-text").get_by_text("You are signed out").wait_for()
    finally:
        user.context.request.get(user.server.link)
    user.open("").page.route("**/*", lambda route: route.abort("connectionrefused"))
    user.page.click("#go-saved")
    user.page.locator("#toast-text").get_by_text("The server does not answer").wait_for()
    user.page.close()
    user.complaints.clear()
