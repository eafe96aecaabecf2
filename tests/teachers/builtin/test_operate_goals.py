"""What the built-in teacher reads from a page, and which goals it sets."""

import pytest

from footwork.core.protocols import History
from footwork.core.records import Evidence, Hop, Move, Observation, SiteCheck, Task
from footwork.core.site_map import Control, Place, SiteMap
from footwork.synth.operate.tasks import retarget
from footwork.teachers.builtin.operate.demonstrator import RoutePolicy
from footwork.teachers.builtin.operate.facts import facts_in
from footwork.teachers.builtin.operate.proposer import propose, splits_of
from footwork.teachers.builtin.operate.routes import is_filter


def page(path, title, *lines, links=(), template="record"):
    controls = tuple(
        Control(id=number, role="link", name=name, href=href, slot=template)
        for number, (name, href) in enumerate(links, 1)
    )
    text = "\n".join([f"Page: {title} ({path})", *lines])
    return Place(path=path, template=template, title=title, text=text, controls=controls)


def read(*lines, **options):
    return [(f.row, f.attribute, f.value) for f in facts_in(page("/a", "A", *lines, **options))]


def nursery():
    """Each plant's page also mentions its supplier, who is in no list."""
    plants = [(name, f"/plants/{name}") for name in ("Quince", "Medlar", "Rowan", "Hazel")]
    suppliers = [(f"{name} Farm", f"/farms/{name}") for name, _ in plants]
    places = [page("/", "Nursery", links=plants, template="list")]
    for number, ((name, path), (farm, address)) in enumerate(zip(plants, suppliers, strict=True)):
        places.append(page(path, name, f"Height: {number + 100} cm", links=[(farm, address)]))
        places.append(page(address, farm, f"Acres: {number + 7}", template="farm"))
    return SiteMap(start="http://127.0.0.1/", places={place.id: place for place in places})


def test_tables_that_could_be_misread_give_no_fact():
    assert read("Size | 12 cm", "Colour | red") == [("", "Size", "12 cm"), ("", "Colour", "red")]
    assert read("Colour | red", "Origin | Wales") == []
    assert read("Code | Write", "Wiki | Write", "Issues | Write") == []
    assert read("Unit | Access", "Wiki | Write", "Issues | Write") == []
    assert read("Ash Mill | Nobody | Kent", "Oak Mill | Nobody | Fife") == []


def test_a_form_s_advice_is_no_fact():
    assert read("Example: /about/", "Origin: Wales") == [("", "Origin", "Wales")]
    assert read("Groups: Available groups", "Seats: 4 seats") == [("", "Seats", "4 seats")]


def test_a_fact_is_asked_of_the_thing_that_its_page_is_about():
    site_map = nursery()
    quince = next(place for place in site_map.places.values() if place.title == "Quince")
    below = [("View", "/cuttings/1"), ("Quincewood", "/timber/1")]
    for place in (
        page(quince.path, quince.title, "Height: 100 cm", links=below),
        page("/cuttings/1", "Quince", "Batch: B-17", template="cutting"),
        page("/timber/1", "Quincewood", "Grain: fine", template="timber"),
    ):
        site_map.places[place.id] = place
    asked = {task.check.accepted for task, _ in propose(site_map, 0)}
    assert ("100 cm",) in asked and not {("B-17",), ("fine",)} & asked


def test_a_counter_belongs_to_the_page_that_its_link_lies_under():
    line = 'link "Issues 3" [1] link "Teams 2" [2] link "Forks 4" [3]'
    links = [("Issues 3", "/a/issues"), ("Teams 2", "/teams"), ("Forks 4", "/a/b/forks")]
    assert read(line, links=links) == [("", "Issues", "3")]


def test_nothing_is_sought_by_way_of_a_page_that_only_mentions_it():
    instructions = [task.instruction for task, _ in propose(nursery(), 0)]
    assert any("height" in each for each in instructions)
    assert not any("Farm" in each for each in instructions)


@pytest.mark.parametrize("seed", range(20))
def test_a_small_app_has_a_function_to_test_on(seed):
    assert "test" in splits_of("abc", seed).values()


def test_a_task_whose_object_is_absent_is_set_once_on_another():
    site_map = nursery()
    stranded = next(task for task, _ in propose(site_map, 0) if task.kind == "information")
    [new] = retarget([stranded], [stranded], site_map, 0).values()
    assert new.cluster == stranded.cluster and new.check != stranded.check
    assert [revision.instruction for revision in new.revisions] == [stranded.instruction]
    assert retarget([new], [stranded, new], site_map, 0) == {}


async def test_a_row_is_read_beside_its_header_as_far_as_the_wanted_column():
    elsewhere = Evidence(url="/rowan", quote="Bed: 4")
    task = Task(
        id="t",
        skill="operate",
        instruction='Tell me the bed of "Rowan".',
        check=SiteCheck(accepted=("4",)),
        route=(Move(action="go_back"),),
        hops=(Hop(question="", subject="Rowan", wanted="bed", answer="4", evidence=(elsewhere,)),),
    )
    lines = "Page: A (/)", "Plant | Age | Bed | Soil", "Fig | 1 | 2 | wet", "Rowan | 4 | 4 | dry"
    history = History("operate", task.instruction, (), (), Observation(text="\n".join(lines)))
    turn = (await RoutePolicy(task).act(history)).turn
    assert (
        turn.thought
        == 'Read: "bed" (text) of "Rowan" (text). The row has Plant: Rowan; Age: 4; Bed: 4'
    )
    assert turn.answer == "4"


def test_only_training_tasks_have_rewordings_and_those_name_the_same_thing():
    for task, goal in propose(nursery(), 0):
        assert bool(task.rewordings) == (task.split == "train")
        assert all(goal.words["subject"] in wording for wording in task.rewordings)


def test_a_filter_is_the_same_page_whatever_script_serves_it():
    files = page("/wiki/Files", "Files")
    history = page("/index.php?title=Oak&action=history", "History")
    assert is_filter(history, f"{history.path}&tag=minor", None)
    assert not is_filter(history, "/index.php?title=Oak&action=edit", None)
    assert is_filter(files, "/index.php?title=Files&sort=size", page("/index.php?a", "Files"))
    assert not is_filter(files, history.path, history)


@pytest.mark.parametrize(
    ("label", "wording"),
    [("Born", '"born" entry'), ("Known for", '"known for" entry'), ("Speed", " speed ")],
)
def test_a_label_that_is_no_noun_is_quoted(label, wording):
    site_map = nursery()
    for id, place in site_map.places.items():
        site_map.places[id] = place.model_copy(update={"text": place.text.replace("Height", label)})
    asked = [task.instruction for task, _ in propose(site_map, 0) if task.hops]
    assert asked
    assert all(wording in instruction for instruction in asked)


def test_no_task_goes_by_a_link_in_a_sentence_or_through_one_item_to_another_list():
    tabs = [("Orders", "/orders"), ("Stock", "/stock"), ("our rules", "/terms")]
    places = [
        page("/", "Home", links=tabs, template="home"),
        page("/orders", "Orders", links=[("Spring order", "/orders/1")], template="list"),
        page("/orders/1", "Spring order", links=[("Refunds", "/refunds")], template="order"),
        *(page(f"/{name}", name, template=name) for name in ("refunds", "terms", "stock")),
    ]
    site_map = SiteMap(start="http://127.0.0.1/", places={place.id: place for place in places})
    ends = {task.check.path for task, _ in propose(site_map, 0)}
    assert ends == {"/orders", "/orders/1", "/stock"}
