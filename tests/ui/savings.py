"""Work of Textual's that the tests leave out, since it shows nothing about the app."""

from textual._compositor import Compositor
from textual.css.stylesheet import Stylesheet

_render_update, _parse_rules = Compositor.render_update, Stylesheet._parse_rules
_parsed = {}


def parse_each_stylesheet_once(monkeypatch):
    """Textual remembers them only for one app, and a test starts an app of its own."""

    def parse_rules(stylesheet, *arguments, **options):
        key = (arguments, *options.items(), *stylesheet._variables.items())
        if key not in _parsed:
            _parsed[key] = _parse_rules(stylesheet, *arguments, **options)
        return _parsed[key]

    monkeypatch.setattr(Stylesheet, "_parse_rules", parse_rules)


def paint_only_at_rest(monkeypatch):
    """Leaves out the frames that pass while the driver waits. What they changed is left for `paint`."""

    def render_update(compositor, full=False, **options):
        return _render_update(compositor, full, **options) if full else None

    monkeypatch.setattr(Compositor, "render_update", render_update)


def paint(app):
    app.screen._on_timer_update()
    if app.screen._compositor._dirty_regions:
        _render_update(app.screen._compositor, screen_stack=app._background_screens)
