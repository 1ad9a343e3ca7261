"""A chat server on loopback, whose "language model" looks the bundled rows up."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pandas as pd

from tests.samples import EXAMPLE, ROOT

ROWS = pd.read_csv(EXAMPLE)
LABEL_OF = dict(pd.concat([ROWS, pd.read_csv(ROOT / "examples/bike_share_traffic.csv")]).to_numpy())


def knowing(prompt):
    given = json.loads(prompt.rpartition("Input:\n")[2])
    if "messages" in given:
        offered = [intent["name"] for intent in given["intents"]]
        labels = {each["id"]: LABEL_OF.get(each["text"]) for each in given["messages"]}
        answers = [
            {"id": n, "intent": label if label in offered else None} for n, label in labels.items()
        ]
        return json.dumps({"answers": answers})
    if "intent" not in given:
        return json.dumps({"messages": list(ROWS.text[ROWS.label == "oos"][:40])})
    texts = list(ROWS.text[ROWS.label == given["intent"]["name"]][:12])
    return f"<think>{{}}</think>```json\n{json.dumps({'requests': texts, 'lookalikes': []})}\n```"


@contextmanager
def chat_server(reply=knowing, takes_schema=True):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            seen.requests.append((dict(self.headers), body))
            is_refused = "response_format" in body and not takes_schema
            message = {
                "content": None if is_refused else seen.reply(body["messages"][0]["content"])
            }
            self.send_response(400 if is_refused else 200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps({"choices": [{"message": message}]}).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        seen = SimpleNamespace(
            url=f"http://127.0.0.1:{server.server_port}/v1", requests=[], reply=reply
        )
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield seen
        server.shutdown()
