"""What the person writes through this program is trusted, and nothing else that was waiting."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from steroids_tui.config.draft import AroundWrite, ConfigDraft
from steroids_tui.config.keys import Key, locate
from steroids_tui.config.rebasing import Choice
from steroids_tui.config.schema import KeyPath
from steroids_tui.project import trust
from steroids_tui.system.grants import Claim, add_grants_or_warn, read_grants


def save_trusted(
    draft: ConfigDraft,
    root: Path,
    choices: Mapping[str, Choice] | None,
    typed: Key | None,
    around: AroundWrite,
) -> list[str]:
    """Save, and trust what the edits wrote. `typed` was given whole, so it counts even if it is no change.

    Raises what `ConfigDraft.save` does. Returns warnings.
    """
    draft.refresh(choices)
    # Read after the refresh, so that whatever came in from elsewhere is on both sides and is no edit.
    before = ConfigDraft(draft.scope, root, draft.layer.schema)
    whole = None if typed is None else locate(draft.layer.schema, typed)[0]
    written = [*_written_settings(before, draft, root, whole), *_written_hooks(before, draft, root, whole)]
    draft.save(choices, around)
    return add_grants_or_warn(root, written)


def _written_settings(
    before: ConfigDraft, draft: ConfigDraft, root: Path, whole: KeyPath | None
) -> Iterator[Claim]:
    found = dict(trust.agent_claims(draft.layer))
    for key in trust.PATH_SETTINGS:
        claim = trust.path_claim(root, key, draft.layer)
        if claim and trust.path_boundary(root, key).leaves_as_written(draft.layer.get(key)):
            found[key] = claim
    earlier, grants = dict(trust.agent_claims(before.layer)), read_grants(root)
    for key, claim in found.items():
        old, new = before.get(key), draft.get(key)
        # Changing one argument of a command says nothing for the others.
        keeps_strange_parts = (
            isinstance(old, list)
            and any(part in new for part in old)
            and not (key in earlier and earlier[key].is_among(grants))
        )
        if _covers(whole, tuple(key.split("."))) or (old != new and not keeps_strange_parts):
            yield claim


def _written_hooks(
    before: ConfigDraft, draft: ConfigDraft, root: Path, whole: KeyPath | None
) -> Iterator[Claim]:
    grants = read_grants(root)
    sound = {hook["name"]: trust.hook_claim(hook, draft.scope) for hook in before.layer.get("hooks") or ()}
    entries = before.get("hooks")
    # Those that are switched off or wrong count too: mending one field is no consent to the others.
    strangers = [
        entry
        for entry in (entries if isinstance(entries, list) else ())
        if isinstance(entry, dict) and entry.keys() - {"name", "enabled"}
        if not _was_trusted(entry.get("name"), sound, grants)
    ]
    hooks = draft.layer.get("hooks") or ()
    names = [hook["name"] for hook in hooks]
    for hook in hooks:
        is_own = not any(_grew_from(entry, hook, names) for entry in strangers)
        claim = trust.hook_claim(hook, draft.scope)
        if claim and not claim.is_among(grants) and (is_own or _covers(whole, ("hooks", hook["name"]))):
            yield claim


def _was_trusted(name: object, sound: Mapping[str, Claim | None], grants: Mapping[str, object]) -> bool:
    if not isinstance(name, str) or name not in sound:
        return False
    claim = sound[name]
    return claim is None or claim.is_among(grants)


def _grew_from(entry: Mapping[str, Any], hook: Mapping[str, Any], names: Sequence[str]) -> bool:
    """Whether the hook is that entry, perhaps under a new name."""
    if entry.get("name") in names:
        return bool(entry["name"] == hook["name"])
    return any(
        field in hook and entry.get(field) == hook[field] for field in ("command", "args", "url", "body")
    )


def _covers(whole: KeyPath | None, path: KeyPath) -> bool:
    return whole is not None and path[: len(whole)] == whole
