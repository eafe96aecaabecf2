"""`ask`: what it rests on, who answers, and other scripts."""

import random

import pytest
from sample_episodes import episode
from scripted_endpoint import ScriptedEndpoint
from small_sites import site_of

import footwork
from footwork.core.records import Outcome, Page
from footwork.core.turns import answer_turn, call_turn
from footwork.envs.research import spans
from footwork.envs.research.answerer import Found
from footwork.envs.research.languages import is_english
from footwork.evaluate.retrieval import overrules, stance_of

PUMP = "<h1>The pump</h1><p>It is painted green. {}</p>"
DRAIN = "<h1>Draining</h1><p>To drain the tank, close the inlet and then open the red tap.</p>"


def test_the_answer_follows_the_page(tmp_path):
    def ask(sentence):
        folder = site_of(tmp_path, {"pump.html": PUMP.format(sentence), "drain.html": DRAIN})
        return footwork.ask("which port does the pump listen on?", folder)

    first = ask("It listens on port 7311.")
    assert first.answer in ("7311", "port 7311") and first.quote == "It listens on port 7311."
    assert first.sources[0].endswith("pump.html")
    assert ask("It listens on port 9042.").answer in ("9042", "port 9042")
    assert ask("").describe() == "not found"


def test_a_how_to_question_gets_its_passage(tmp_path):
    folder = site_of(tmp_path, {"pump.html": PUMP.format(""), "drain.html": DRAIN})
    answer = footwork.ask("How do I drain the tank?", folder)
    assert "close the inlet and then open the red tap" in answer.answer


def test_japanese_gets_the_passage_that_answers(tmp_path):
    pages = {
        "a.html": "<h1>ポンプ</h1><p>ポンプの保証期間は三年です。</p>",
        "b.html": "<h1>水槽</h1><p>水槽とポンプの色は緑です。</p>",
    }
    answer = footwork.ask("ポンプの保証は何年ですか", site_of(tmp_path, pages))
    assert "三年" in answer.answer and answer.sources[0].endswith("a.html")


@pytest.mark.parametrize(("said", "given"), [("green", "green"), ("purple", None)])
def test_a_model_may_say_only_what_a_page_showed(tmp_path, said, given):
    def script(request):
        if len(request.messages) == 2:
            return call_turn("Look.", "search", query="pump painted").text
        return answer_turn("So.", said).text

    folder = site_of(tmp_path, {"pump.html": PUMP.format("")})
    (tmp_path / "model").mkdir()
    manifest = '{"format": 1, "base": "any", "tools": {"reranker": ""}, "agent": {}}'
    (tmp_path / "model" / "footwork.json").write_text(manifest)
    with ScriptedEndpoint(script) as endpoint:
        model = str(tmp_path / "model")
        answer = footwork.ask("What colour is it?", folder, model=model, model_url=endpoint.url)
    assert (answer.answer, bool(answer.sources)) == (given, bool(given))


@pytest.mark.parametrize(
    ("text", "english"),
    [
        ("The pump is started with the green key, and runs for an hour.", True),
        ("Die Pumpe wird mit dem grünen Schlüssel gestartet und läuft eine Stunde.", False),
        ("使用 systemctl 命令启动水泵，它将运行一个小时。", False),
    ],
)
def test_a_site_in_another_language_is_noticed(text, english):
    assert is_english([Page(url="http://site.test/", title="", markdown=text)]) == english


def test_a_span_is_found_whole_or_not_at_all():
    rng = random.Random(0)
    for _ in range(300):
        number = str(rng.randrange(1, 10**4))
        longer = rng.choice(
            [f"{number}0", f"1{number}", f"{number}.5", f"2,{number}", f"v{number}"]
        )
        assert not spans.find(number, f"It is {longer} (or so).")
        noise = "".join(rng.choices("()[]*+?.\\|^$ab", k=rng.randrange(1, 8)))
        assert spans.find(noise, f"Type {noise} there")[0] == noise


def test_a_reworded_answer_needs_all_its_words_on_the_page():
    text = "The pump is green. It runs for an hour at night."
    assert spans.support("an hour, at night", text, "When?") == "It runs for an hour at night."
    assert not spans.support("an hour, at noon", text, "When?")
    assert spans.support("Yes", text, "Is the pump green?") == "The pump is green."
    assert not spans.support("Yes", text, "Does Hamlet die?")


@pytest.mark.parametrize(
    ("question", "read", "taken"),
    [
        ("What is the type of grantor?", Found("PUBLIC"), True),
        ("What is the type of grantor?", Found("grantor name", is_sure=True), True),
        ("What is the type of grantor?", Found("plain text", is_sure=True), False),
        (
            "What is the type of grantor?",
            Found("Type the name, and then press Enter.", is_sure=True),
            False,
        ),
        ("grantor keeps bugging me, whatever sort could it be", Found("PUBLIC"), False),
    ],
)
def test_the_student_overrules_retrieval_only_in_words_that_it_knows(question, read, taken):
    page = "grantor: name"
    student = episode(page=page, question=question).model_copy(
        update={"outcome": Outcome(answer="name", quote=page)}
    )
    stance = stance_of(read._replace(read=page), question)
    assert overrules(student, stance, read.answer) == taken
    assert not overrules(episode(page=page, question=question), stance, read.answer)  # No quote.
