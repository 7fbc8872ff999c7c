def test_listing_shows_progress(cli, shop):
    assert cli("sections").out == (
        "ID                NAME       DONE\n"
        "checkout-section  Checkout    1/3\n"
        "catalogu          Catalogue   0/2\n"
        "\n"
        "2 sections; 1 task in none.\n"
    )
    assert cli.data("sections", "list")["sections"][0] == {
        "id": "checkout-section",
        "name": "Checkout",
        "createdAt": "2026-03-07T12:00:00.000Z",
        "taskCount": 3,
        "doneCount": 1,
        "priority": None,
        "dependsOn": [],
        "details": [],
        "lock": None,
    }


def test_add_and_rename(cli, shop):
    added = cli.data("sections", "add", "Orders")["section"]
    assert cli.data("sections", "rename", added["id"][:8], "Returns")["section"]["name"] == "Returns"
    assert [one["name"] for one in shop.read()["sections"]] == ["Checkout", "Catalogue", "Returns"]


def test_delete_keeps_the_tasks(cli, shop):
    assert "Its 2 tasks will stay" in cli("sections", "delete", "Catalogue").err
    assert cli.data("sections", "delete", "Catalogue", "--yes")["section"]["name"] == "Catalogue"
    assert [one["name"] for one in shop.read()["sections"]] == ["Checkout"]
    assert shop.column("sectionId")[3:] == [None, None, None]
