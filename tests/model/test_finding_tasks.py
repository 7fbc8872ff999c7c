import pytest
from hypothesis import given
from hypothesis import strategies as st

from steroids_tui.model.errors import Ambiguous, BadArguments, NotFound
from steroids_tui.model.filters import TASK_FILTER, Scope, SortOrder, sort_tasks
from steroids_tui.model.lookup import find_dispute, find_section, find_task
from tests.builders import NOW, Files, ago, dispute, entry, lock, rejections, section, task


@pytest.fixture(scope="module")
def snapshot(tmp_path_factory):
    tasks = [
        task(
            "1", "Login form", "review", "p2", audit=rejections("a", "b", "c"), sourceFile="docs/Auth.md#form"
        ),
        task("10", "Login", "in_progress", "p20", createdAt=ago(days=9), description="Łódź™ can’t wait"),
        task(
            "T-3",
            "Café menu",
            "completed",
            "p2",
            audit=[entry("review", "completed", by="human:tester", at=ago(minutes=1))],
        ),
        task("abc12345", "fix: http://shop", "Needs QA", "gone", lock=lock(), createdAt=None),
        task("abd99999", "10", "pending", lock=lock(expires=ago(hours=1))),
    ]
    sections = [section("p2", "Phase 2"), section("p20", "Phase 20", lock=lock()), section("x", "p")]
    files = Files(tmp_path_factory.mktemp("shop"))
    return files.write(tasks, sections, [dispute("d-1", "abd99999")]).open().load()


def select(snapshot, text):
    return " ".join(one.id for one in TASK_FILTER.select(text, snapshot.tasks.values(), Scope(snapshot, NOW)))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("1", "1"),
        (" 1 ", "1"),
        ("10", "10"),
        ("ABC", "abc12345"),
        ("login", "10"),
        ("CAFE", "T-3"),
        ("n f", "1"),
    ],
)
def test_a_task_is_named_by_id_prefix_title_or_part(snapshot, name, expected):
    assert find_task(snapshot, name).id == expected


@pytest.mark.parametrize(
    ("name", "error", "words"),
    [
        ("ab", Ambiguous, "abc12345.*\n.*abd99999"),
        ("log", Ambiguous, "2 tasks"),
        ("zzz", NotFound, "zzz"),
        (" ", BadArguments, "empty"),
    ],
)
def test_a_name_that_fits_none_or_several(snapshot, name, error, words):
    with pytest.raises(error, match=words):
        find_task(snapshot, name)


def test_a_long_list_of_matches_is_cut_and_sanitised(files):
    loaded = files.write([task(f"t{n}", "Same\x1b]0;x\x07") for n in range(25)]).open().load()
    with pytest.raises(Ambiguous, match="and 15 more") as caught:
        find_task(loaded, "same")
    assert "\x1b" not in caught.value.message


def test_sections_and_disputes_are_found_too(snapshot):
    assert [find_section(snapshot, name).id for name in ("phase 2", "P", "p20", "e 20")] == [
        "p2",
        "x",
        "p20",
        "p20",
    ]
    assert find_dispute(snapshot, "d").id == find_dispute(snapshot, "10").id == "d-1"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("LOGIN", "1 10"),
        ("login -form", "10"),
        ('"login f', "1"),
        ('-"login form" login', "10"),
        ("cafe", "T-3"),
        ("cafe\u0301\u00a0menu", "T-3"),
        ("lodztm can't", "10"),
        ("t-3", "T-3"),
        ("abc123", "abc12345"),
        ("abc", ""),
        ("fix:", "abc12345"),
        ("http://shop", "abc12345"),
        ('"stauts:review"', ""),
        ("status:review,pending", "1 abd99999"),
        ('Status:"In Progress"', "10"),
        ("status:inProgress", "10"),
        ("status:needs-qa", "abc12345"),
        ("status:disputed", "abd99999"),
        ("status:done", "T-3"),
        ("-status:review,completed,pend", "10 abc12345"),
        ("stage:stuck", "abc12345 abd99999"),
        ('section:"Phase 2"', "1 T-3"),
        ("section:phase", "1 10 T-3"),
        ("section:none", "abc12345 abd99999"),
        ("by:reviewer", "1"),
        ("by:human", "T-3"),
        ("by:human:tester", "T-3"),
        ("by:model:coder", "1"),
        ("is:locked", "10 abc12345"),
        ("is:rej", "1"),
        ("-is:open", "T-3"),
        ("rejected:>2", "1"),
        ("rejected:>3", ""),
        ("rejected:3", "1"),
        ("login rejected:<=0", "10"),
        ("age:>3d", "10"),
        ("age:<2h", "1 T-3"),
        ("spec:auth", "1"),
    ],
)
def test_filters(snapshot, text, expected):
    assert select(snapshot, text) == expected


@pytest.mark.parametrize("text", ["", " ", "-", '"', "status:", "age:>", "rejected:>=", "is:,"])
def test_a_half_typed_term_hides_nothing(snapshot, text):
    assert select(snapshot, text).split() == list(snapshot.tasks)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("stauts:review", "mean status:"),
        ("is:big", "locked, disputed"),
        ("rejected:²x", "rejected:2"),
        ("age:3", "30m or 3d"),
    ],
)
def test_a_mistake_says_what_would_work(snapshot, text, words):
    with pytest.raises(BadArguments) as caught:
        select(snapshot, text)
    assert words in caught.value.explanation


@given(
    st.lists(st.sampled_from([*(f"{name}:" for name in TASK_FILTER.fields), *'-",<>= 9d\n٣é\ud800'])).map(
        "".join
    )
)
def test_whatever_is_typed_selects_in_order_or_is_explained(snapshot, text):
    try:
        found = select(snapshot, text).split()
    except BadArguments as error:
        assert error.suggestion
    else:
        assert found == [key for key in snapshot.tasks if key in found]


@pytest.mark.parametrize(
    ("order", "expected"),
    [
        (SortOrder.ORDER, "1 10 T-3 abc12345 abd99999"),
        (SortOrder.STATUS, "abc12345 abd99999 1 10 T-3"),
        (SortOrder.AGE, "10 abd99999 1 T-3 abc12345"),
        (SortOrder.LATEST, "T-3 1 abd99999 10 abc12345"),
        (SortOrder.REJECTIONS, "1 10 T-3 abc12345 abd99999"),
    ],
)
def test_sorting(snapshot, order, expected):
    assert [
        one.id for one in sort_tasks(snapshot.tasks.values(), order, snapshot.schedule)
    ] == expected.split()
