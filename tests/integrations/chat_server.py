"""A mock of the chat completions API, on the loopback interface."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def completion(reply, finish_reason="stop", usage=(40, 1), **message):
    message = {"role": "assistant", "content": reply, **message}
    body = {"choices": [{"index": 0, "message": message, "finish_reason": finish_reason}]}
    if usage:
        names = "prompt_tokens", "completion_tokens", "total_tokens"
        body["usage"] = dict(zip(names, [*usage, sum(usage)], strict=False))
    return body


def about_search(prompt):
    """Likes a prompt if what follows the question is about search."""
    question, _, item = prompt.partition("?")
    no, yes = ("3/10", "8/10") if "0 to 10" in question else ("No.", "Yes.")
    return completion(yes if "search" in item.lower() else no)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        response = self.server.respond(request["messages"][-1]["content"])
        response = (response, {"error": {}}) if isinstance(response, int) else response
        status, body = response if isinstance(response, tuple) else (200, response)
        data = json.dumps(body).encode()
        with suppress(ConnectionError):  # The client may have stopped waiting.
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(data)))
            self.send_header("Retry-After-Ms", "1")
            self.end_headers()
            self.wfile.write(data)

    def log_message(self, *_):
        pass


@contextmanager
def chat_server():
    """Set its `respond` to a function from a prompt to a response's body, its status, or both."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        server.requests, server.respond = [], about_search
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
