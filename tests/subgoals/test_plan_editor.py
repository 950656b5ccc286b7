import pytest
from playwright.sync_api import expect

from subgoals.plans import current_plan
from tests.study import make_labelling, make_plan, make_run, make_task

pytestmark = pytest.mark.browser

PASTE = """text => {
  const clipboardData = new DataTransfer();
  clipboardData.setData("text/plain", text);
  document.activeElement.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true }));
}"""


@pytest.fixture
def task(project):
    return make_task(project, apps=["calc", "chrome"])


@pytest.fixture
def open_editor(page_of, lead, task):
    def opened(query="", page=None):
        page = page or page_of(lead)
        page.goto(f"/p/study/tasks/{task.pk}/plan{query}")
        expect(page.get_by_label("Subgoal 1", exact=True)).to_be_visible()
        return page

    return opened


def shown(page, name="text"):
    return page.locator(f"#rows [name={name}]").evaluate_all("fields => fields.map(field => field.value)")


def saved(page, task, *fields):
    page.keyboard.press("Control+Enter")
    page.wait_for_url(lambda url: "/plan" not in url)
    return list(current_plan(task).subgoals.values_list(*fields, flat=len(fields) == 1))


def test_a_plan_is_typed_without_the_mouse_and_leads_back(open_editor, task):
    page = open_editor("?next=/p/study/runs")
    page.keyboard.type("Sum it\nMail it")
    page.keyboard.press("Tab")
    page.keyboard.type("mail\nSend it")
    for key in ("Tab", "Tab", "Space", "Enter"):
        page.keyboard.press(key)
    rows = saved(page, task, "text", "app", "feasible")
    assert rows == [("Sum it", "", True), ("Mail it", "mail", True), ("Send it", "mail", False)]
    assert page.url.endswith("/p/study/runs")


def test_lists_and_spreadsheet_cells_are_pasted_as_rows(open_editor):
    page = open_editor()
    for text, texts, apps in [
        ("Subgoals:\r\n1. Open\r\n   the file\r\n2) Save", ["Open the file", "Save"], ["", ""]),
        ("- [ ] Open\n\n• Save\n", ["Open", "Save"], ["", ""]),
        ("3.5 inches wide\n-5 degrees", ["3.5 inches wide", "-5 degrees"], ["", ""]),
        ("1、開く\n2、保存", ["開く", "保存"], ["", ""]),
        ("1.\tOpen\n2.\tSave", ["Open", "Save"], ["", ""]),
        ('Subgoal\tApp\n"Type ""a""\nand b"\tgimp\nSave\t\n', ['Type "a" and b', "Save"], ["gimp", ""]),
        ("chrome\tFind it\ncalc\tSum it", ["Find it", "Sum it"], ["chrome", "calc"]),
    ]:
        page.evaluate(PASTE, text)
        assert (shown(page), shown(page, "app")) == (texts, apps)
        page.keyboard.press("Control+z")


def test_an_application_carries_down_to_pasted_rows(open_editor):
    page = open_editor()
    page.evaluate(PASTE, "a\nb\nc")
    page.get_by_label("Application of subgoal 2").fill("chrome")
    assert shown(page, "app") == ["", "chrome", "chrome"]


def test_rows_keep_their_keys_when_moved_by_keyboard_and_by_mouse(open_editor, task):
    first, second, third = make_plan(task, 3).subgoals.values_list("key", flat=True)
    page = open_editor()
    page.keyboard.press("Alt+ArrowDown")
    page.keyboard.type(", reworded")
    page.get_by_label("Move subgoal 3", exact=True).drag_to(page.get_by_label("Move subgoal 1", exact=True))
    expect(page.get_by_label("Subgoal 1", exact=True)).to_have_value("Subgoal 3")
    assert saved(page, task, "key") == [third, second, first]


def test_a_removed_row_comes_back_with_undo(open_editor, task):
    make_plan(task, 2)
    page = open_editor()
    page.get_by_label("Remove subgoal 1").click()
    assert shown(page) == ["Subgoal 2"]
    page.get_by_role("button", name="Undo").click()
    assert shown(page) == ["Subgoal 1", "Subgoal 2"]


def test_typing_outlives_a_reload_and_a_closed_tab_but_not_its_save(open_editor, task):
    page = open_editor()
    page.keyboard.type("One\nTwo")
    page.reload()
    assert shown(page) == ["One", "Two"]
    page.close()
    page = open_editor(page=page.context.new_page())
    assert saved(page, task, "text") == ["One", "Two"]
    make_plan(task, 1)
    assert shown(open_editor(page=page)) == ["Subgoal 1"]


def test_a_refused_save_keeps_the_typing(open_editor):
    page = open_editor()
    page.evaluate(PASTE, "Fine\tcalc\nToo long\t" + "a" * 256)
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("alert")).to_contain_text("Subgoal 2, application: Ensure this field has no more")
    assert shown(page) == ["Fine", "Too long"]


def test_an_expired_sign_in_never_counts_as_saved(open_editor):
    page = open_editor()
    page.keyboard.type("One")
    page.context.clear_cookies(name="stepmark_session")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("alert")).to_contain_text("Sign in again")


def test_a_newer_version_is_shown_beside_the_typing_until_one_is_chosen(open_editor, task):
    page = open_editor()
    page.keyboard.type("Mine")
    make_plan(task, 1)
    page.keyboard.press("Control+Enter")
    expect(page.locator("#newer")).to_contain_text("Subgoal 1")
    page.reload()
    expect(page.locator("#save")).to_be_disabled()
    page.get_by_role("button", name="Go on with mine").click()
    expect(page.locator("#outcome")).to_contain_text("makes version 2")
    assert saved(page, task, "text") == ["Mine"]


def test_another_run_can_be_previewed(open_editor, task):
    make_run(task, steps=1, slug="a")
    make_run(task, steps=4, slug="b")
    page = open_editor()
    page.get_by_label("Run to preview").select_option("b")
    expect(page.locator(".plan-steps li")).to_have_count(4)


def test_pasted_rows_take_a_tasks_only_application(open_editor, task):
    task.apps = ["calc"]
    task.save()
    page = open_editor()
    page.evaluate(PASTE, "a\nb")
    assert shown(page, "app") == ["calc", "calc"]


def test_a_lone_author_is_told_what_returns_and_keeps_it_by_a_tick(open_editor, task):
    make_plan(task)
    labelling = make_labelling(make_run(task), "1p 1c 2c")
    page = open_editor()
    page.keyboard.type(", reworded")
    expect(page.locator("#forecast")).to_contain_text("2 steps in 1 run will return")
    page.get_by_label("Subgoal 1 means the same").check()
    expect(page.locator("#forecast")).to_contain_text("no step returns")
    saved(page, task, "text")
    assert labelling.run.labellings.latest("pk").plan_version == 2
