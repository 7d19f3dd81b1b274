"""Files to practise on, and a simulated LLM for them, so that the tutorial needs no key.

It writes the files in the current folder, and then answers like OpenAI's API until Ctrl-C.
"""

import csv
import json
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from docstrings import docstrings, topic_of

PORT = 8765
FILES = {"few.csv": slice(5), "today.csv": slice(-1000), "tomorrow.csv": slice(-1000, None)}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        prompt = request["messages"][-1]["content"]
        topic = self.server.topics.get(prompt.partition("? ")[2], "other")
        reply = {"message": {"content": json.dumps({"answer": topic})}, "finish_reason": "stop"}
        usage = {"prompt_tokens": 80 + len(prompt) // 4, "completion_tokens": 6}
        body = json.dumps({"choices": [reply], "usage": usage}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, port):
        super().__init__(("127.0.0.1", port), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        docs = [doc for doc in docstrings() if 20 <= len(doc["text"]) <= 200]
        self.topics = {doc["text"]: topic_of(doc) for doc in docs}
        for name, part in FILES.items():
            with Path(name).open("w", encoding="utf-8", newline="") as file:
                csv.writer(file).writerows([["text"], *([doc["text"]] for doc in docs[part])])


if __name__ == "__main__":
    with Server(PORT) as server, suppress(KeyboardInterrupt):
        print(f"Wrote {', '.join(FILES)}. Listening at {server.url}", flush=True)
        server.serve_forever()
