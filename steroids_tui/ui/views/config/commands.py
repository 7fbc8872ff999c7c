"""The actions on a row of the form."""

from collections.abc import Callable
from functools import partial
from typing import Any, Protocol

from textual.app import App

from steroids_tui.config import action_table as act
from steroids_tui.config import named_items
from steroids_tui.config.draft import ConfigDraft
from steroids_tui.config.keys import locate, name_of
from steroids_tui.config.schema import KeyPath, Setting
from steroids_tui.config.sources import Scope
from steroids_tui.config.typed_text import parse_text, split_command
from steroids_tui.model.errors import SteroidsError
from steroids_tui.model.text import quoted
from steroids_tui.ui.dialogs.confirm import Confirm
from steroids_tui.ui.dialogs.fields import KeptForms
from steroids_tui.ui.dialogs.picker import Option, Picker
from steroids_tui.ui.input.dispatch import Commands, handles
from steroids_tui.ui.input.keys import key_of
from steroids_tui.ui.state.notifier import Notifier
from steroids_tui.ui.views.config.drafts import Drafts
from steroids_tui.ui.views.config.inline_editor import InlineEditor, Question, ask_for_lines
from steroids_tui.ui.views.config.panes import SettingList, editable_text, what_it_takes
from steroids_tui.ui.views.config.rows import (
    FOLDING,
    Kind,
    Row,
    add_member,
    first_field,
    is_switched_on,
    move_item,
    remove_row,
    set_value,
    take_over_item,
)


class ConfigForm(Protocol):
    """The Config view, as its commands and its saving use it."""

    drafts: Drafts
    expanded: set[KeyPath]
    settings: SettingList
    editor: InlineEditor

    def obstacle(self) -> SteroidsError | None: ...

    def read_files(self) -> None: ...

    def rebuild(self, cursor: KeyPath | None = None) -> None: ...

    def show_error_row(self, scope: Scope, path: KeyPath) -> None: ...

    def call_later(self, callback: Callable[..., Any], *args: Any) -> bool: ...


class RowCommands(Commands):
    """The actions on the row under the cursor."""

    def __init__(self, view: ConfigForm, app: App[Any], notifier: Notifier) -> None:
        self._view = view
        self._app = app
        self._notifier = notifier
        self._kept: KeptForms = {}

    def _can_change(self) -> bool:
        return self._view.settings.current is not None and not self._view.obstacle()

    @handles(act.CHANGE, offered=_can_change)
    def do_change(self) -> None:
        row = self._view.settings.current
        if row and row.kind in FOLDING:
            self._view.expanded ^= {row.path}
            self._view.rebuild()
        elif row and row.kind in (Kind.ADD, Kind.COLLECTION):
            self.do_add_item()
        else:
            self._with_own_row(self._change_value)

    def _can_toggle(self) -> bool:
        row = self._view.settings.current
        return row is not None and _has_switch(row) and self._can_change()

    @handles(act.TOGGLE, offered=_can_toggle)
    def do_toggle(self) -> None:
        row = self._view.settings.current
        if row and _has_switch(row):
            self._switch(row)
        elif row and row.kind is Kind.VALUE and row.setting.options:
            self._with_own_row(self._next_option)
        else:
            self.do_change()

    @handles(act.ADD_ITEM)
    def do_add_item(self) -> None:
        self._with_own_row(self._add)

    def _can_reset(self) -> bool:
        row = self._view.settings.current
        return row is not None and row.is_own and row.kind is not Kind.ADD and self._can_change()

    @handles(act.RESET, offered=_can_reset)
    def do_reset(self) -> None:
        def reset(row: Row) -> None:
            self._view.expanded -= {
                path for path in self._view.expanded if row.kind is Kind.ITEM and path[:-1] == row.path[:-1]
            }
            self._edit(lambda draft: remove_row(draft, row))

        row = self._view.settings.current
        if row and row.is_inherited_item and _has_switch(row):
            self._notifier.say(
                f"It is inherited, so it cannot be removed here. {key_of(act.TOGGLE)} switches it off."
            )
        elif row and row.kind is not Kind.ADD:
            self._with_own_row(reset)

    @handles(act.ITEM_DOWN)
    def do_item_down(self) -> None:
        self._with_own_row(partial(self._move, 1))

    @handles(act.ITEM_UP)
    def do_item_up(self) -> None:
        self._with_own_row(partial(self._move, -1))

    def _edit(self, change: Callable[[ConfigDraft], KeyPath | None]) -> bool:
        """Edit the draft, and go to the path that the change gives, if any. False if it was refused."""
        paths: list[KeyPath | None] = []
        try:
            if obstacle := self._view.obstacle():
                raise obstacle
            self._view.drafts.edit(lambda draft: paths.append(change(draft)))
        except SteroidsError as error:
            self._notifier.complain(error)
        self._view.rebuild(cursor=next(iter(paths), None))
        return bool(paths)

    def _with_own_row(self, action: Callable[[Row], None]) -> None:
        """Act on the row under the cursor. An inherited item is first copied into this file."""
        view, row = self._view, self._view.settings.current
        if obstacle := view.obstacle():
            self._notifier.complain(obstacle)
            return
        if row is None or row.kind is Kind.FOLD:
            return
        item = row.item
        if item is None or item.is_own:
            action(row)
            return

        def take_over(draft: ConfigDraft) -> KeyPath:
            path = take_over_item(draft, item)
            view.expanded.add(path)
            return (*path, *row.path[len(item.path) :])

        def agreed(consent: object) -> None:
            if consent:
                self._edit(take_over)
                if (own := view.settings.current) and own.item and own.item.is_own:
                    action(own)

        self._ask_to_copy(item, agreed)

    def _ask_to_copy(self, item: Row, answered: Callable[[object], None]) -> None:
        question = f"{quoted(item.label)} is inherited. Copy it into this file, to change it here?"
        beneath, path = self._view.drafts.beneath(), _by_name(item)
        risk = "Its secrets are copied too, into a file that is usually committed."
        warnings = [risk] if named_items.holds_secrets(beneath, path) else []
        self._app.push_screen(Confirm("Override", question, warnings=warnings), answered)

    def _switch(self, item: Row) -> None:
        view, path, wanted = self._view, _by_name(item), not is_switched_on(item)
        draft, beneath = view.drafts.draft, view.drafts.beneath()
        switch = item.holder.setting.enabled_by if item.holder else ""

        def flip(agreed: object = True) -> None:
            if agreed:
                self._edit(lambda draft: named_items.set_field(draft, beneath, path, (switch,), wanted))
                rows = enumerate(view.settings.rows)
                named = (index for index, row in rows if row.kind is Kind.ITEM and row.label == item.label)
                view.settings.move_to(next(named, view.settings.cursor))

        if draft and named_items.needs_copy(draft, beneath, path, switch, wanted):
            self._ask_to_copy(item, flip)
        else:
            flip()

    def _change_value(self, row: Row) -> None:
        def accept(value: Any) -> None:
            self._edit(lambda draft: set_value(draft, row, value))

        if row.setting.type == "boolean":
            accept(row.value is not True)
        else:
            self._ask(row.path, row.setting, row.value, accept)

    def _next_option(self, row: Row) -> None:
        options = row.setting.options
        following = (
            options[(options.index(row.value) + 1) % len(options)] if row.value in options else options[0]
        )
        self._edit(lambda draft: set_value(draft, row, following))

    def _move(self, step: int, row: Row) -> None:
        def move(draft: ConfigDraft) -> KeyPath:
            subject = row if isinstance(row.path[-1], int) else row.item or row
            path = move_item(draft, subject, step)
            if (subject.path in self._view.expanded) != (path in self._view.expanded):
                self._view.expanded ^= {subject.path, path}
            return path

        self._edit(move)

    def _add(self, row: Row) -> None:
        view = self._view
        holder = row if row.kind is Kind.COLLECTION else row.holder or (row.item and row.item.holder)
        if holder is None:
            self._notifier.say("Only a list or a map can be added to.")
            return
        member = holder.setting.child(0)
        view.settings.move_to_key((Kind.ADD, holder.path, holder.applies))

        def accept(value: Any, name: str = "") -> None:
            def add(draft: ConfigDraft) -> KeyPath:
                path = add_member(draft, holder, value, name)
                view.expanded.add(path)
                # A new item's first field is filled in, so the cursor goes to its second.
                return (*path, *list(member.children)[1:2])

            if value is not None and self._edit(add):
                self._ask_for_what_is_missing()

        if holder.setting.type == "map":

            def checked_name(text: str) -> str:
                return str(locate(view.drafts.config.schema, (*holder.path, text.strip()))[0][-1])

            def ask_value(name: str) -> None:
                self._ask(
                    (*holder.path, name), member, None, partial(accept, name=name), f"The value of {name}"
                )

            view.editor.open(Question(member, "", "A name", checked_name, ask_value))
        elif member.type == "group":
            field = first_field(member)
            self._ask((*holder.path, 0, field.name), field, None, accept, f"Its {field.name}")
        else:
            self._ask((*holder.path, 0), member, None, accept)

    def _ask_for_what_is_missing(self) -> None:
        """Ask for a new item's required fields one after another, until escape."""
        settings = self._view.settings
        item = settings.current and settings.current.item
        lacking = (
            row
            for row in settings.rows
            if row.kind is Kind.VALUE and row.item == item and row.setting.required and row.value is None
        )
        if not item or not (row := next(lacking, None)):
            return

        def accept(value: Any) -> None:
            if value is not None and self._edit(lambda draft: set_value(draft, row, value)):
                self._ask_for_what_is_missing()

        settings.move_to_key(row.key)
        self._ask(row.path, row.setting, None, accept, f"Its {row.label}")

    def _ask(
        self, path: KeyPath, setting: Setting, value: Any, accept: Callable[[Any], None], prompt: str = ""
    ) -> None:
        view = self._view
        if setting.options:
            options = [Option(option, str(option)) for option in setting.options]
            self._app.push_screen(
                Picker(prompt or setting.name, options, value),
                lambda chosen: accept(chosen.value) if chosen else None,
            )
            return
        read = split_command if setting.is_command_line else partial(parse_text, view.drafts.config.schema)
        parse, text = partial(read, path), editable_text(setting, value)
        question = Question(setting, text, prompt or what_it_takes(setting), parse, accept, setting.secret)
        if "\n" in text and not setting.secret:
            row = self._view.settings.current
            key = (self._view.drafts.scope, row and row.path, question.text)
            ask_for_lines(self._app, question, self._kept, key)
        else:
            view.editor.open(question)


def _by_name(item: Row) -> KeyPath:
    name = name_of(item.holder.setting, item.value) if item.holder else None
    return (*item.path[:-1], name) if name else item.path


def _has_switch(row: Row) -> bool:
    return row.kind is Kind.ITEM and bool(row.holder and row.holder.setting.enabled_by)
