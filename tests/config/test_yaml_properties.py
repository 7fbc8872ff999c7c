"""Any edit to YAML in any style gives the right data, and changes no line but the value's own."""

import re
from copy import deepcopy
from random import Random

import yaml
from hypothesis import event, given, settings
from hypothesis import strategies as st
from ruamel.yaml import YAML

from steroids_tui.config.yaml import editing
from steroids_tui.config.yaml.nodes import to_data
from tests.config.yaml_styles import NAMES, Writer, documents, scalars, values
from tests.effort import by_effort


def load(text):
    """By the libraries' own loaders, which share nothing with the check inside the editor."""
    text = re.sub("\t#", " #", text) + "\n"
    older, newer = yaml.safe_load(text), YAML(typ="safe", pure=True).load(text)
    assert to_data(older) == to_data(newer)
    return newer or {}


def at(data, path):
    for step in path:
        data = data[step]
    return data


def choose_edit(random, data, paths, value):
    """Changes `data` as intended. Gives the same edit for text, and the path whose lines it may touch."""
    path = random.choice([(), *paths])
    target = at(data, path)
    kinds = ["set", "remove"] * bool(path) + ["add"] * 2 * isinstance(target, dict | list)
    kind = random.choice(kinds + ["move"] * 3 * (isinstance(target, list) and len(target) > 1))
    event(kind)
    if kind == "set":
        at(data, path[:-1])[path[-1]] = value
        return lambda text: editing.set_value(text, path, to_data(value)), path
    if kind == "remove":
        holder = at(data, path[:-1])
        holder.pop(path[-1])
        return lambda text: editing.remove(text, path), path if holder else path[:-1] or path
    if kind == "move":
        source, goal = random.sample(range(len(target)), 2)
        target.insert(goal, target.pop(source))
        return lambda text: editing.move_item(text, path, source, goal), path
    if isinstance(target, list):
        index = random.randint(0, len(target))
        target.insert(index, value)
        return lambda text: editing.insert_item(text, path, index, to_data(value)), (*path, "new")
    name = random.choice([name for name in NAMES if name not in target])
    target[name] = {"inner": value}
    return lambda text: editing.set_value(text, (*path, name, "inner"), to_data(value)), (*path, "new")


def lines_open_to_change(writer, path):
    if path[-1] == "new":
        # Adding to a block changes no line at all. Brackets and aliases are rewritten where they stand.
        holder = path[:-1]
        inner = [span for other, span in writer.spans.items() if other[:-1] == holder]
        opening = writer.lines[inner[0][0]] if inner else ""
        if inner and not re.search(r"[\[{]", opening.split("# note")[0]):
            return range(0)
        path = holder
    while path and path not in writer.spans:
        path = path[:-1]
    first, last = writer.spans.get(path, (0, len(writer.lines)))
    # Removing the entry that shares a line with a dash pulls the next one up to it.
    shares_dash = (
        len(path) > 1 and writer.spans.get(path[:-1], (None,))[0] == first and isinstance(path[-2], int)
    )
    return range(first, last + 1 + shares_dash)


def all_paths(data, path=()):
    if isinstance(data, dict | list):
        for step, value in data.items() if isinstance(data, dict) else enumerate(data):
            yield (*path, step)
            yield from all_paths(value, (*path, step))


def reaches_a_used_anchor(writer, text, path):
    """Such an edit rightly changes the aliases too, or is refused. Examples elsewhere cover both."""
    first, last = writer.spans.get(path[:1], (0, -1))
    names = re.findall(r"&(a\d+x\d+)", "\n".join(writer.lines[first : last + 1]))
    return any(re.search(rf"\*{name}\b", text) for name in names)


@settings(max_examples=by_effort(60, 300, settings().max_examples))
@given(documents, values | scalars, st.integers(0, 2**32))
def test_an_edit_gives_the_right_data_and_leaves_other_lines_alone(data, value, seed):
    random = Random(seed)
    if data and random.random() < 0.3:
        data["twin"] = deepcopy(random.choice(list(data.values())))
    writer = Writer(random)
    before = writer.document(data)
    assert to_data(load(before)) == to_data(data)
    expected = deepcopy(data)
    edit, path = choose_edit(random, expected, list(all_paths(data)), value)
    if reaches_a_used_anchor(writer, before, path):
        return

    after = edit(before)

    assert to_data(load(after)) == to_data(expected)
    assert [after.count(comment) for comment in writer.comments] == [1] * len(writer.comments)
    newline = writer.newline if writer.newline in before else "\n"
    assert not re.search("[\r\n]", after.replace(newline, ""))
    open_lines = lines_open_to_change(writer, path)
    is_moved = sorted(before.split()) == sorted(after.split())
    remaining = iter(after.split(newline))
    for number, line in enumerate(writer.lines):
        assert number in open_lines or line in (after.split(newline) if is_moved else remaining), (
            before,
            after,
        )
