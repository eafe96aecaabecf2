"""Where text and keys go. `choose_targets` only decides: it contacts nothing."""

import pytest

from footwork.core.errors import SettingsError
from footwork.core.settings import read_settings
from footwork.core.settings.teacher import TeacherSettings
from footwork.models.chat.connection import Connection
from footwork.models.chat.targets import Server, choose_targets

ONE, TWO = "https://one.example/v1", "https://two.example/v1"


def chosen(flag_model=None, flag_url=None, **settings):
    targets = choose_targets(TeacherSettings(**settings), flag_model, flag_url)
    return {role: t.server and (t.server.base_url, t.server.key) for role, t in targets.items()}


@pytest.fixture(autouse=True)
def _keys(_no_keys_and_short_waits, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "openai-secret")
    monkeypatch.setenv("OPENAI_BASE_URL", TWO)
    monkeypatch.setenv("MY_KEY", "my-secret")


def test_without_a_base_url_a_model_is_local(tmp_path):
    assert not any(chosen("Qwen/Qwen3-4B").values())
    assert not any(chosen(str(tmp_path)).values())
    assert not any(chosen("Qwen/Qwen3-4B", "local", model="big", base_url=ONE).values())
    with pytest.raises(SettingsError, match="--base-url"):
        chosen("gpt-4o")
    with pytest.raises(SettingsError, match="No teacher"):
        chosen(base_url=ONE)


def test_another_models_server_is_not_assumed():
    assert chosen("big", base_url=ONE)["writer"] == (ONE, "")
    with pytest.raises(SettingsError, match="unclear"):
        chosen("Qwen/Qwen3-4B", model="big", base_url=ONE)


def test_the_openai_key_goes_to_openai_only():
    assert chosen("m", "https://api.openai.com/v1")["judge"][1] == "openai-secret"
    for url in (ONE, "http://api.openai.com/v1", "https://api.openai.com.one.example/v1"):
        assert chosen("m", url)["judge"] == (url, "")


def test_a_key_stays_with_its_server(monkeypatch):
    monkeypatch.setenv("FOOTWORK_API_KEY", "general-secret")
    roles = {"judge": {"base_url": TWO}, "reader": {"model": "a/b", "base_url": "local"}}
    assert chosen(model="m", base_url=ONE, api_key_env="MY_KEY", **roles) == {
        "writer": (ONE, "my-secret"),
        "solver": (ONE, "my-secret"),
        "reader": None,
        "judge": (TWO, ""),
    }
    moved = chosen("m", TWO, base_url=ONE, api_key_env="MY_KEY")
    assert moved["writer"] == (TWO, "general-secret")


@pytest.mark.parametrize(
    "url",
    [
        "https://me:secret@one.example/v1",
        "https://one.example/v1?key=secret",
        "secret.example:8000",
        "http://one.example:secret",
        "http://[secret",
    ],
)
def test_an_unusable_base_url_is_refused_without_being_repeated(url):
    with pytest.raises(SettingsError) as raised:
        chosen("m", url)
    assert "secret" not in str(raised.value)


def test_a_named_key_must_be_set_and_be_a_name(tmp_path):
    with pytest.raises(SettingsError, match="ABSENT is not set"):
        chosen("m", ONE, api_key_env="ABSENT")
    (tmp_path / "footwork.toml").write_text('[teacher]\napi_key_env = "gsk_secret"')
    with pytest.raises(SettingsError, match="api_key_env") as raised:
        read_settings(tmp_path / "footwork.toml")
    assert "secret" not in str(raised.value)


@pytest.mark.anyio
async def test_nothing_from_openai_variables_or_this_machine_is_sent(
    serve, teacher_at, ask, monkeypatch
):
    endpoint, proxy = serve(), serve()
    monkeypatch.setenv("OPENAI_BASE_URL", proxy.url)
    monkeypatch.setenv("HTTP_PROXY", proxy.url.rsplit("/", 2)[0])
    monkeypatch.setenv("OPENAI_ORG_ID", "org-secret")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: secret\nX-Token: secret")
    async with teacher_at(endpoint) as teacher:
        await ask(teacher)
    headers = str(endpoint.requests[0].headers)
    assert not any(word in headers for word in ("secret", "authorization", "stainless"))
    assert not proxy.requests


def test_a_proxy_that_cannot_be_used_is_explained_and_spares_this_machine(monkeypatch):
    monkeypatch.setenv("all_proxy", "socks://ann:hunter2@proxy.invalid")  # Nothing is sent.
    monkeypatch.setenv("no_proxy", "")
    with pytest.raises(SettingsError, match="proxy variable") as raised:
        Connection(Server("https://teacher.invalid/v1", None, ""), 1)
    assert "hunter2" not in str(raised.value)
    for host in ("0.0.0.0", "127.0.0.1", "[::1]", "localhost", "llm.localhost"):
        Connection(Server(f"http://{host}:8000/v1", None, ""), 1)
