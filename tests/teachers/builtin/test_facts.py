import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from small_sites import site_of

from footwork.core.records import Page
from footwork.store.workspace import open_workspace
from footwork.teachers.builtin.catalogue import Catalogue, read_page
from footwork.teachers.builtin.facts.descriptions import describe
from footwork.teachers.builtin.facts.statements import defined_facts
from footwork.teachers.builtin.questions import KINDS


@pytest.fixture
def facts_in(tmp_path):
    def read(*pages):
        files = {f"{number}.html": page for number, page in enumerate(pages)}
        with open_workspace(site_of(tmp_path, files)) as workspace:
            subjects = Catalogue(map(read_page, workspace.pages)).subjects
        return {(s.name, fact.attribute): fact.value for s in subjects for fact in s.facts}

    return read


def test_definition_lists(facts_in):
    assert facts_in(
        """<h1>Settings</h1><dl><dt><code>idle_limit</code> (<code>integer</code>)</dt>
        <dd>Ends idle sessions. The default is five minutes. The minimum is 2.</dd></dl>"""
    ) == {
        ("idle_limit", "type"): "integer",
        ("idle_limit", "default"): "five minutes",
        ("idle_limit", "minimum value"): "2",
    }


def test_signatures(facts_in):
    assert facts_in(
        """<h1>API</h1><dl><dt>pump.start(zone, minutes=10) → bool</dt>
        <dd><p>Start a pump. The default is 3.</p><p>New in version 2.1.</p></dd></dl>"""
    ) == {
        ("pump.start", "minutes"): "10",
        ("pump.start", "return type"): "bool",
        ("pump.start", "added"): "2.1",
    }


def test_tables_give_short_values_of_real_attributes(facts_in):
    assert facts_in(
        """<h1>Boats</h1><table><tr><th>Boat<th>Length<th>Notes<th>Sold out?
        <tr><td>Skiff<td>4 m<td>Light<td>No<tr><td>Punt<td>see below<td>Flat<td>Yes</table>"""
    ) == {("Skiff", "length"): "4 m"}


def test_a_comparison_grid_gives_no_facts(facts_in):
    assert not facts_in(
        """<h1>Frost</h1><table><tr><th>Stage<th>Apple<th>Pear<th>Plum
        <tr><td>Bud<td>-7 °C<td>-6 °C<td>-5 °C<tr><td>Bloom<td>-2 °C<td>-3 °C<td>-1 °C</table>"""
    )


def test_infoboxes_and_prose(facts_in):
    assert facts_in(
        """<h1>Elmford</h1><table><tr><th>River<td>Lode<tr><th>Population<td>4,100</table>
        <p>Elmford is a market town. It was founded in 1204. Its elevation is 40 m.</p>
        <p>The abbey is older. It was built in 1100.</p>"""
    ) == {
        ("Elmford", "river"): "Lode",
        ("Elmford", "population"): "4,100",
        ("Elmford", "founded"): "1204",
        ("Elmford", "elevation"): "40 m",
    }


def test_labels_are_asked_about_in_words_that_stand_alone():
    text = (
        "# Elmford\n\n| Related painter | Born | Made |\n| --- | --- | --- |\n"
        "| Ada Holt | 1743 | locally |\n| Ben Moss | 1750 | abroad |\n"
    )
    subjects = Catalogue(
        map(read_page, [Page(url="http://site.test/", title="", markdown=text)])
    ).subjects
    assert [(s.noun, f.family, f.attribute, f.value) for s in subjects for f in s.facts] == [
        ("painter", "year", "born", "1743"),
        ("painter", "year", "born", "1750"),
    ]


def test_json_ld(facts_in):
    found = facts_in(
        """<script type="application/ld+json">{"@type": "Product", "name": "Dibber",
        "color": "Green", "offers": {"price": "4.50"}}</script><h1>Dibber</h1><p>Makes holes."""
    )
    assert found["Dibber", "color"] == "Green"
    assert found["Dibber", "price"] == "4.50"


def test_repeated_cards(facts_in):
    cards = "".join(
        f"<div><h3>{name}</h3><p>${price}</p></div>"
        for name, price in (("Hoe", 12), ("Rake", 15), ("Spade", 20))
    )
    assert facts_in(f"<h1>Tools</h1>{cards}") == {
        ("Hoe", "price"): "$12",
        ("Rake", "price"): "$15",
        ("Spade", "price"): "$20",
    }


def test_pages_that_disagree_give_no_fact(facts_in):
    page = "<h1>{}</h1><dl><dt><code>idle_limit</code></dt><dd>The default is {}.</dd></dl>"
    assert not facts_in(page.format("Old release", 5), page.format("New release", 9))


@pytest.mark.parametrize(
    "sentence",
    [
        "The default is 5 on Linux.",
        "The default is 5, or 6 if compression is used.",
        "The default is to use all cores.",
        "New in version 3.2: the `key` argument.",
        "Deprecated since version 3.6: keyfile is deprecated in favor of context.",
        "Deprecated since version 3.4, removed in version 3.8: MD5 as the default digest.",
    ],
)
def test_a_qualified_statement_is_not_a_fact(sentence):
    assert not list(defined_facts([sentence]))


@pytest.mark.parametrize(
    ("notes", "facts"),
    [
        (["New in version 3.9.", "Changed in version 3.10: It waits."], {"added": "3.9"}),
        (["New in version 3.10.", "Changed in version 3.9: It waits."], {}),
        (["Deprecated since version 3.4: Use stop() instead."], {"deprecated": "3.4"}),
        (["Deprecated since version 3.4, will be removed in version 4.0."], {"deprecated": "3.4"}),
    ],
)
def test_a_version_note_must_be_about_the_whole_term(notes, facts):
    assert {fact.attribute: fact.value for fact in defined_facts(notes)} == facts


def test_a_heading_that_names_no_set_is_not_counted():
    def counted(heading):
        rows = "".join(f"| {name} | Done. |\n" for name in ("open", "close", "flush"))
        text = f"# Guide\n\n## {heading}\n\n| Event | Meaning |\n| --- | --- |\n{rows}"
        catalogue = Catalogue(
            map(read_page, [Page(url="http://site.test/", title="", markdown=text)])
        )
        return [draft.accepted for draft in KINDS["count"](catalogue)]

    assert counted("Valve events") == [("3",)]
    assert counted("Using events") == counted("Other events") == []


@pytest.mark.parametrize(
    ("sentence", "noun", "clause"),
    [
        ("Sets the longest wait (in seconds) for a reply.", "setting",
         "that sets the longest wait for a reply"),
        ("Copy the file to a safe place; see below.", "function",
         "that copies the file to a safe place"),
        ("Split and trim the given text.", "function", "used to split and trim the given text"),
        ("Number of rows in this table", "column", "that holds the number of rows in the table"),
        ("The function provides a salted key.", "function", "that provides a salted key"),
        ("Same as the function above.", "function", None),
        ("Sets the wait limit for clients.", "setting", None),
        ("Signs a user out after this long.", "setting", None),
        ("The server must be restarted first.", "setting", None),
    ],
)  # fmt: skip
def test_descriptions_stand_alone_and_hide_the_name(sentence, noun, clause):
    description = describe(sentence, "wait_limit", noun)
    assert (description and description.clause()) == clause


PIECES = st.sampled_from(
    ["# ", "\n", "\n\n", ": ", "| ", " |", "| --- | --- |", "`a`", "a.b", ".", "(", ")", "-x",
     " → ", "The default is ", "5", "Name", "Types", " is a ", " — ", "- ", "{", "$3", "Table: ",
     "<br>"]
)  # fmt: skip


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(PIECES, max_size=40))
def test_any_markdown_gives_drafts_with_answers_or_none(pieces):
    catalogue = Catalogue(
        map(read_page, [Page(url="http://site.test/", title="", markdown="".join(pieces))])
    )
    assert all(draft.accepted[0] for drafts in KINDS.values() for draft in drafts(catalogue))
