import pytest
from small_sites import ORCHARD, crawled

import footwork
from footwork.core.errors import WorkspaceError
from footwork.store.database import FORMAT_VERSION
from footwork.store.workspace import open_workspace


def test_a_new_workspace_is_private_and_versioned(tmp_path):
    with open_workspace(tmp_path / "new", "create") as workspace:
        assert workspace.folder.stat().st_mode & 0o077 == 0
        assert workspace.database.execute("PRAGMA user_version").fetchone() == (FORMAT_VERSION,)


def test_settings_that_are_already_there_are_kept(tmp_path):
    (tmp_path / "footwork.toml").write_text("seed = 7")
    with open_workspace(tmp_path, "create") as workspace:
        assert workspace.settings.seed == 7


def test_reading_makes_no_workspace(tmp_path):
    with pytest.raises(WorkspaceError, match="not a workspace"), open_workspace(tmp_path / "typo"):
        pass
    assert not list(tmp_path.iterdir())


def test_a_newer_format_is_refused(tmp_path):
    with open_workspace(tmp_path, "create") as workspace:
        workspace.database.execute(f"PRAGMA user_version = {FORMAT_VERSION + 1}")
    with pytest.raises(WorkspaceError, match="upgrade Footwork"), open_workspace(tmp_path):
        pass


def test_a_file_that_is_not_a_database_is_left_alone(tmp_path):
    (tmp_path / "footwork.db").write_text("notes " * 100)
    with (
        pytest.raises(WorkspaceError, match="cannot be opened"),
        open_workspace(tmp_path, "create"),
    ):
        pass
    assert (tmp_path / "footwork.db").read_text() == "notes " * 100


def test_one_writer_at_a_time_but_readers_are_welcome(tmp_path):
    with open_workspace(tmp_path, "create"):
        with (
            pytest.raises(WorkspaceError, match="Another command"),
            open_workspace(tmp_path, "write"),
        ):
            pass
        with open_workspace(tmp_path) as reader:
            assert len(reader.pages) == 0


def test_format_1_opens_whole(tmp_path):
    found = footwork.search("frost_threshold", crawled(tmp_path, ORCHARD / "site"))
    with open_workspace(tmp_path, "write") as workspace:
        workspace.database.executescript(
            "DROP TABLE postings; DROP INDEX attempts; PRAGMA user_version = 1"
        )
    assert footwork.search("frost_threshold", tmp_path) == found != []


def test_paths_in_the_settings_hold_in_any_working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with open_workspace("here", "create") as workspace:
        (workspace.folder / "footwork.toml").write_text('isolation.folder = "app"')
    with open_workspace("here") as workspace:
        assert workspace.settings.isolation.folder == tmp_path / "here" / "app"
