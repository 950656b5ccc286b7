from hypothesis import given
from hypothesis import strategies as st

from demonstrations import alignment, drafting, groups
from demonstrations.models import Demonstration
from demonstrations.published import as_published
from tests.demonstrations.conftest import A, B, C, D, lists

texts = st.lists(st.sampled_from([A, B, C, D]), max_size=8)


def places(demonstration):
    return [(defect["kind"], defect.get("action")) for defect in demonstration.defects]


def test_an_import_is_written_back_defects_and_all(imported):
    imported([A, "RRESS x"], [A, [C], []])
    assert as_published(Demonstration.objects.get()) == lists([A, "RRESS x"], [A, [C], []])


def test_the_same_json_adds_nothing_even_after_an_edit(imported, written):
    written(B, replaces=imported([A], [[A]]))
    assert imported([A], [[A]]) is None


def test_a_changed_file_replaces_the_same_raters_import(imported):
    first = imported([A], [[A]])
    assert imported([B], [[B]]).submission.replaces == first.submission
    assert imported([C], [[C]], rater="others").submission.replaces is None


def test_a_changed_file_leaves_an_edit_standing(imported, written):
    written(B, rater="authors", replaces=imported([A], [[A]]))
    assert imported([C], [[C]]).submission.replaces is None


def test_an_edit_is_written_clean(imported, written):
    edit = written(A, "RRESS enter", B, cuts=[2], replaces=imported([A], [B]))
    assert as_published(edit) == lists([A, C, B], [[A, C], [B]])


def test_a_reworded_action_is_named_with_both_wordings(imported):
    [defect] = imported([A, B], [[A], [C]]).defects
    assert defect["message"] == f"Action 2 is “{B}” in the single list, but “{C}” in group 2."


def test_an_action_that_the_groups_lack_joins_the_group_before(imported):
    demonstration = imported([A, B, C], [[A], [C]])
    assert (demonstration.cuts, places(demonstration)) == ([2], [("lengths-differ", None), ("lists-differ", 2)])


def test_an_action_that_only_a_group_has_hands_on_its_cut(imported):
    assert imported([A, C], [[A], [B, C]]).cuts == [1]


def test_bare_and_empty_groups_are_named(imported):
    assert places(imported([A, B], [[A], B, []])) == [("bare-group", 2), ("empty-group", 2)]


def test_a_fault_that_only_the_grouped_list_has_is_named(imported):
    assert ("unknown-verb", 1) in places(imported([A], [["`GO` the menu"]]))


def test_an_empty_import_is_kept_and_named(imported):
    assert places(imported([], [])) == [("no-actions", None)]


@given(st.lists(texts.filter(bool), max_size=6))
def test_lists_that_agree_keep_their_groups(grouped):
    single = [text for group in grouped for text in group]
    assert groups.grouped(single, alignment.cuts_of(alignment.align(lists(single, grouped)))) == grouped


@given(texts, st.lists(texts, max_size=5))
def test_an_alignment_holds_both_lists_in_order(single, grouped):
    rows = alignment.align(lists(single, grouped))
    assert [row.single for row in rows if row.single] == single
    assert [row.grouped for row in rows if row.grouped] == [text for group in grouped for text in group]


@given(texts, st.lists(texts, max_size=5))
def test_the_editor_starts_from_the_single_list_and_the_stored_cuts(single, grouped):
    content = drafting.content_of(Demonstration(published=lists(single, grouped)))
    assert [action["text"] for action in content.actions()] == single
    assert content.cuts() == alignment.cuts_of(alignment.align(lists(single, grouped)))
