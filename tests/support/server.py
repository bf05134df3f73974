"""An OpenAI-compatible server on loopback, whose replies a test scripts."""

import base64
import io
import json
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from PIL import Image

DROP = object()  # close the connection without a reply
TRICKLE = object()  # send a space now and then, and never a reply


@dataclass
class Request:
    body: dict
    number: int
    headers: Message
    path: str

    @property
    def authorization(self):
        return self.headers["Authorization"]

    def _parts(self):
        content = self.body["messages"][-1]["content"]
        return [{"type": "text", "text": content}] if isinstance(content, str) else content

    @property
    def text(self):
        return "".join(part["text"] for part in self._parts() if part["type"] == "text")

    @property
    def image_url(self):
        return next((part["image_url"]["url"] for part in self._parts() if part["type"] == "image_url"), None)

    @property
    def image(self):
        """Decoded in full, which fails for a broken image."""
        if self.image_url is None:
            return None
        image = Image.open(io.BytesIO(base64.b64decode(self.image_url.partition(",")[2])))
        image.load()
        return image


def completion(text, finish_reason="stop", logprobs=None, **more):
    message = {"role": "assistant", "content": text, **more}
    return {
        "id": "chatcmpl-test",
        "object": "chat.completion",
        "created": 0,
        "model": "test",
        "choices": [{"index": 0, "message": message, "finish_reason": finish_reason, "logprobs": logprobs}],
        "usage": {"prompt_tokens": 11, "completion_tokens": 7, "total_tokens": 18},
    }


class _Server(ThreadingHTTPServer):
    request_queue_size = 256

    def handle_error(self, request, client_address):
        """Clients that are killed on purpose hang up."""


@contextmanager
def serve(respond, only=None):
    """`respond(request)` returns a text, a whole completion, an HTTP status, one with its message, DROP or TRICKLE.

    Given the `only` path that it serves, any other gets a 404.
    """
    requests, failures = [], []
    lock = threading.Lock()

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            with lock:
                requests.append(request := Request(body, len(requests), self.headers, self.path))
            try:
                answer = respond(request) if only in (None, self.path) else 404
            except Exception as error:
                failures.append(error)
                answer = 400
            if answer is DROP:
                self.close_connection = True
                return
            if answer is TRICKLE:
                self.trickle()
                return
            if isinstance(answer, int):
                answer = answer, f"scripted {answer}"
            status = 200
            if isinstance(answer, tuple):
                status, answer = answer[0], {"error": {"message": answer[1]}}
            payload = json.dumps(completion(answer) if isinstance(answer, str) else answer).encode()
            with suppress(OSError):
                self.send_response(status)
                self.send_header("Content-Type", "application/json")
                self.send_header("Content-Length", str(len(payload)))
                self.send_header("retry-after-ms", "1")
                self.end_headers()
                self.wfile.write(payload)

        def trickle(self):
            self.send_response(200)
            self.send_header("Content-Length", "1000")
            self.end_headers()
            for _ in range(1000):  # until the client hangs up
                self.wfile.write(b" ")
                time.sleep(0.02)

        def log_message(self, *_):
            pass

    server = _Server(("127.0.0.1", 0), Handler)
    server.url, server.requests = f"http://127.0.0.1:{server.server_port}/v1", requests
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    try:
        yield server
    finally:
        server.shutdown()
        server.server_close()
    assert not failures, failures
