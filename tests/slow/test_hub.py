"""The real `datasets` and `huggingface_hub`, against a loopback server that speaks the hub's protocol."""

import hashlib
import json
import os
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import pytest

from tests.support import data
from tests.support.commands import run

pytestmark = pytest.mark.slow

REPO, COMMIT, FILE = "AmirMohseni/CurveBench", "c0ffee" * 6 + "abcd", "combined-00000-of-00001.parquet"
PROGRAM = """
import json, sys, curvebench_hard, datasets
datasets.config.USE_PARQUET_EXPORT = False  # which would ask another host
found = curvebench_hard.examples(**json.loads(sys.argv[1]))
print(len(found), found.info["source"], found.info["revision"], found[0].image.size)
"""


def handler_for(content):
    entry = {"type": "file", "path": f"data/{FILE}", "size": len(content), "oid": hashlib.sha1(content).hexdigest()}
    folder = {"type": "directory", "path": "data", "oid": "0" * 40}

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            url = urlsplit(self.path)
            path, body = unquote(url.path).rstrip("/"), None
            if path.endswith(FILE):
                body = content
            elif "/paths-info/" in path:
                body = [entry, folder]
            elif "/tree/" in path:
                body = (
                    [entry]
                    if path.endswith("/data")
                    else [folder, entry]
                    if "recursive=true" in url.query.lower()
                    else [folder]
                )
            elif path.startswith(f"/api/datasets/{REPO}"):
                body = {"id": REPO, "sha": COMMIT, "siblings": [{"rfilename": entry["path"]}]}
            payload = body if isinstance(body, bytes) else json.dumps(body or {}).encode()
            self.send_response(404 if body is None else 200)
            headers = {"Content-Length": len(payload), "ETag": f'"{entry["oid"]}"', "X-Repo-Commit": COMMIT}
            for name, value in (headers | ({"X-Error-Code": "EntryNotFound"} if body is None else {})).items():
                self.send_header(name, str(value))
            self.end_headers()
            if self.command != "HEAD":
                self.wfile.write(payload)

        do_GET = do_HEAD = do_POST = answer

        def log_message(self, *_):
            pass

    return Handler


def test_loading_from_a_hub_and_then_from_its_cache(tmp_path):
    content = data.write_parquet(tmp_path / FILE, data.curve_rows({"maze": 3})).read_bytes()
    server = ThreadingHTTPServer(("127.0.0.1", 0), handler_for(content))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    settings = {"HF_HUB_OFFLINE": "0", "HF_UPDATE_DOWNLOAD_COUNTS": "0", "HF_HOME": str(tmp_path / "cache")}
    environ = os.environ | settings | {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}"}

    def load(**arguments):
        finished = run(sys.executable, "-c", PROGRAM, json.dumps(arguments), env=environ, check=False)
        return finished.stdout.strip() or finished.stderr.strip().splitlines()[-1]

    assert load(source="hub") == f"3 hub {COMMIT} (320, 200)"
    assert "HTTP 404" in load(dataset_repo_id="no/such-set")
    server.shutdown()
    server.server_close()
    assert load() == load(revision=COMMIT) == f"3 hub {COMMIT} (320, 200)"
    assert "can't be loaded" in load(revision="another")
