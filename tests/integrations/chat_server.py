"""A mock of OpenAI's API on the loopback interface: chat, embeddings, files and batches."""

import json
import re
import sys
import threading
import time
from contextlib import contextmanager, suppress
from email import message_from_bytes
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def completion(reply, finish_reason="stop", usage=(40, 1), **message):
    message = {"role": "assistant", "content": reply, **message}
    body = {"choices": [{"index": 0, "message": message, "finish_reason": finish_reason}]}
    if isinstance(usage, dict):
        body["usage"] = usage
    elif usage:
        names = "prompt_tokens", "completion_tokens", "total_tokens"
        body["usage"] = dict(zip(names, [*usage, sum(usage)], strict=False))
    return body


def about_search(prompt):
    """Likes a prompt if what follows the question is about search."""
    question, _, item = prompt.partition("?")
    no, yes = ("3/10", "8/10") if "0 to 10" in question else ("No.", "Yes.")
    no, yes = ("other", "search") if "topic" in question else (no, yes)
    answer = yes if "search" in item.lower() else no
    return completion(answer)


class Server(ThreadingHTTPServer):
    """Set `respond` to a function from a prompt to a response's body, its status, or both.

    Attributes:
        requests: The body of each question, whether it came live or in a batch.
        ending: Gives a batch's final status and how many requests it runs, from its lines.
        is_held: Whether batches stay in progress.
    """

    request_queue_size = 256

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):  # A client may hang up at any time.
            super().handle_error(request, client_address)

    def reset(self):
        self.requests, self.keys, self.respond = [], set(), about_search
        self.files, self.batches, self.is_held, self.loses_replies = {}, [], False, 0
        self.hides_files = False
        self.ending = lambda lines: ("completed", len(lines))

    def answer(self, request):
        self.requests.append(request)
        response = self.respond(request["messages"][-1]["content"])
        response = (response, {"error": {}}) if isinstance(response, int) else response
        return response if isinstance(response, tuple) else (200, response)

    def add_file(self, data):
        self.files[name := f"file-{time.monotonic_ns()}"] = data
        return name

    def finish(self, batch):
        """Results come in the reverse order, and failures in a file of their own."""
        lines = [*map(json.loads, self.files[batch["input_file_id"]].splitlines())]
        assert len({line["custom_id"] for line in lines}) == len(lines)
        (status, run), files = self.ending(lines), {"output_file_id": b"", "error_file_id": b""}
        if status == "failed":
            return batch.update(status=status, errors={"data": [{"code": run, "message": run}]})
        for place, line in enumerate(lines):
            result, code = {"response": None, "error": {"code": f"batch_{status}"}}, None
            if place < run:
                code, body = self.answer(line["body"])
                result = {"response": {"status_code": code, "body": body}, "error": None}
            kind = "output_file_id" if code == 200 else "error_file_id"
            text = json.dumps(result | {"custom_id": line["custom_id"]})
            files[kind] = f"{text}\n".encode() + files[kind]
        batch.update({kind: self.add_file(data) for kind, data in files.items() if data})
        return batch.update(status=status)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        server, data = self.server, self.rfile.read(int(self.headers["Content-Length"]))
        server.keys.add(self.headers["Authorization"])
        if self.path.endswith("/files"):
            head = f"Content-Type: {self.headers['Content-Type']}\n\n".encode()
            [file] = (
                part for part in message_from_bytes(head + data).walk() if part.get_filename()
            )
            return self.send(200, {"id": server.add_file(file.get_payload(decode=True))})
        request = json.loads(data)
        if self.path.endswith("/batches"):
            name, size = f"batch_{len(server.batches)}", server.files[request["input_file_id"]]
            state = {"id": name, "status": "in_progress", "created_at": int(time.time())}
            server.batches.append(batch := request | state | {"size": size.count(b"\n")})
            server.loses_replies -= 1
            return self.send(*((500, {}) if server.loses_replies >= 0 else (200, batch)))
        if self.path.endswith("/embeddings"):
            server.requests.append(request)
            vectors = [[float("search" in str(each))] * 20 for each in request["input"]]
            found = [{"index": at, "embedding": each} for at, each in enumerate(vectors)]
            return self.send(200, {"data": found[::-1], "usage": {"prompt_tokens": len(found)}})
        return self.send(*server.answer(request))

    def do_GET(self):
        server = self.server
        if found := re.search(r"/files/(.*)/content", self.path):
            return self.send(*((404, {}) if server.hides_files else (200, server.files[found[1]])))
        if found := re.search(r"/batches/batch_(\d+)", self.path):
            if (batch := server.batches[int(found[1])])["status"] == "in_progress":
                server.is_held or server.finish(batch)
            return self.send(200, batch)
        return self.send(200, {"data": server.batches[::-1], "has_more": False})

    def do_DELETE(self):
        del self.server.files[self.path.rpartition("/")[2]]
        self.send(200, {})

    def send(self, status, body):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        with suppress(ConnectionError):  # The client may have stopped waiting.
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(data)))
            if b"retryDelay" not in data:
                self.send_header("Retry-After-Ms", "1")
            self.end_headers()
            self.wfile.write(data)

    def log_message(self, *_):
        pass


@contextmanager
def chat_server():
    with Server(("127.0.0.1", 0), Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        server.reset()
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
