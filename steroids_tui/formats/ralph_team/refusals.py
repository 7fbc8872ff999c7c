"""What to do instead of the changes that a team's files cannot take."""

from steroids_tui.model import changes
from steroids_tui.model.changes import Change

_DISPUTES = "Set the ticket to blocked and give a reason, or add a note to the journal."
_LOCKS = "The team takes no locks."
_SECTIONS = "Sections are the planner's waves, or else the roles. Assign a ticket to change its role."
_ORDER = "The architect picks the order. Add a note to the journal to ask for another."

INSTEAD: dict[type[Change], str] = {
    changes.Approve: "Approve and merge its pull request on GitHub. If the ticket lags, set it to done.",
    changes.Reject: "Request changes on its pull request, or set it to changes_requested and add a note.",
    changes.AddTask: "Open an issue on GitHub, where the architect finds its work.",
    changes.EditTask: "Edit the issue on GitHub: the team's files only follow it.",
    changes.DeleteTask: "Close the issue on GitHub, then set the ticket to done or decomposed.",
    changes.Skip: "Set it to blocked and give a reason, or close the issue on GitHub.",
    changes.ResetRejections: "Rejections are counted from the journal, which is never rewritten.",
    changes.RestartTask: "Set it to todo, and the architect may dispatch it again.",
    changes.StopTask: "Stop the team's script where it runs: no edit to its files stops an agent.",
    **dict.fromkeys((changes.ReorderTask, changes.ReorderSection), _ORDER),
    **dict.fromkeys(
        (changes.MoveTask, changes.AddSection, changes.RenameSection, changes.DeleteSection), _SECTIONS
    ),
    **dict.fromkeys((changes.OpenDispute, changes.SetPosition, changes.ResolveDispute), _DISPUTES),
    **dict.fromkeys((changes.ReleaseLock, changes.ReleaseSectionLock), _LOCKS),
}
