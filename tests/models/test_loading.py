import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from small_sites import SMALL_READER
from tiny_student import make_tiny_student

from footwork.core.errors import ModelError
from footwork.models.loading import CPU_STUDENT, check_student, compute_dtype, load_model
from footwork.models.memory import memory_remedy
from footwork.models.reader import Reader
from footwork.models.reranker import Reranker


def run_python(code, **environment):
    command = [sys.executable, "-c", code]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("cpu", "kind"),
    [
        ({"cpu_name": "Intel Xeon", "avx512_bf16": True}, "float32"),
        ({"cpu_name": "Intel Xeon", "avx512_bf16": True, "amx_bf16": True}, "bfloat16"),
        ({"cpu_name": "AMD EPYC", "avx512_bf16": True}, "bfloat16"),
        ({"cpu_name": "Apple M2"}, "float32"),
    ],
)
def test_a_cpu_computes_in_its_faster_type(monkeypatch, cpu, kind):
    import torch

    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: cpu)
    assert compute_dtype(torch.device("cpu")) == getattr(torch, kind)


def test_hub_failures_are_one_line_and_cached_models_need_no_hub():
    load_model(CPU_STUDENT)
    asked = []

    class Hub(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            gated = "gated" in self.path
            self.send_response(403 if gated else 404)
            self.send_header("X-Error-Code", "GatedRepo" if gated else "RepoNotFound")
            self.end_headers()

        do_HEAD = do_GET

    server = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    code = f"""
from footwork.models.loading import *
load_model({CPU_STUDENT!r}), check_student({CPU_STUDENT!r})
for name in ("some/typo", "some/gated", "some/offline"):
    import huggingface_hub
    huggingface_hub.constants.HF_HUB_OFFLINE = "offline" in name
    try: check_student(name)
    except ModelError as error: print(error)
assert huggingface_hub.constants.HF_HUB_ETAG_TIMEOUT * 1000 < 2**31  # As epoll takes it.
"""
    endpoint = f"http://127.0.0.1:{server.server_port}"
    result = run_python(code, HF_ENDPOINT=endpoint, HF_HUB_ETAG_TIMEOUT="2000000000")
    server.shutdown()
    typo, gated, offline = result.stdout.splitlines()
    assert "spelling" in typo
    assert "is gated" in gated
    assert "cannot be downloaded" in offline
    assert result.stderr == ""
    assert all("some/" in path for path in asked)


def test_without_torch_the_extra_is_named():
    code = """
import sys; sys.modules["torch"] = None
import footwork.models.policy, footwork.models.reader, footwork.models.reranker
footwork.models.reranker.Reranker("any")
"""
    assert "`train` extra" in run_python(code).stderr.splitlines()[-1]


def test_unusable_folders_are_refused(tmp_path):
    with pytest.raises(ModelError, match="not a folder with"):
        check_student(str(tmp_path))
    make_tiny_student(tmp_path)
    with pytest.raises(ModelError, match="lacks the weights"):
        Reranker(str(tmp_path))
    (tmp_path / "model.safetensors").write_bytes(b"cut short")
    with pytest.raises(ModelError, match="Cannot load"):
        load_model(tmp_path)
    (tmp_path / "chat_template.jinja").unlink()
    with pytest.raises(ModelError, match="not a chat model"):
        check_student(tmp_path)


def test_a_failed_allocation_gets_its_remedy():
    import torch

    with pytest.raises(ModelError, match="Out of memory while x"), memory_remedy("x"):
        torch.empty(2**58)


def test_reranker_keeps_the_order_of_its_texts():
    reranker = Reranker("cross-encoder/ms-marco-MiniLM-L6-v2")
    texts = ["Cats sleep a lot. " * count for count in (900, *range(10))]
    texts.insert(4, "The server listens on port 5432 by default.")
    scores = reranker.scores("What is the default port?", texts)
    assert scores.index(max(scores)) == 4
    assert reranker.scores("anything", []) == []


def test_reader_says_how_sure_it_is():
    reader, passages = Reader(SMALL_READER), ["The server listens on port 5432 by default."]
    known = reader.guess("What is the default port?", passages)
    assert known.text == "5432" and known.chance > 0.5 > known.doubt
    assert reader.guess("Who wrote Hamlet?", passages).doubt > 0.8
