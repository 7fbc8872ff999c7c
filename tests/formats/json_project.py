"""A Steroids JSON project in the shape that the contract suite asks of every format."""

import json
from datetime import timedelta

from tests.builders import Files, dispute, entry, rejections, section, task
from tests.ui.runner_records import log_of, record, runner


def build(root, now):
    root.mkdir(parents=True, exist_ok=True)
    Files(root).write(
        [
            task("t1", "Cart totals", "completed", "s1", audit=[entry("review", "completed", approved=True)]),
            task("t2", "Discount codes", "review", "s1", audit=rejections("Codes stack")),
            task("t3", "Card form", "in_progress", "s1", audit=[entry("pending", "in_progress")]),
            task("t4", "Refund an order", section="s1"),
            task("t5", "Search by name", section="s2"),
            task("t6", "Product photos", "review", "s2"),
        ],
        [section("s1", "Checkout"), section("s2", "Catalogue")],
        [dispute("d1", "t6")],
    )
    heard = f"{now - timedelta(seconds=3):%Y-%m-%dT%H:%M:%SZ}"
    record(runner("r1", root, currentTask="t3", lastHeartbeat=heard))
    log_of("r1").write_text("running the tests\n")


def move_on(root):
    Files(root).update("t4", entry("pending", "in_progress"))
    return "t4"


def spoil_one(root):
    document = json.loads(Files(root).tasks_path.read_text())
    del document["tasks"][4]["title"]
    Files(root).save(document)
