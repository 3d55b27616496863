"""A small OpenAI-compatible server on loopback, whose answers and faults a test can set."""

import json
import math
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from random import Random

LEAN = {"m": 0.5, "calm": 0.45, "bold": 0.8, "shy": 0.2}


def distribution(model, text):
    """Whole words, likeliest first."""
    if "digit" in text:
        weights = {str(level): math.exp(-abs(level - 10 * LEAN[model])) for level in range(10)}
    else:
        pairs = [("Fixed", "Lottery"), ("Sure", "Gamble"), ("Red", "Blue"), ("cautious", "bold"), ("careful", "daring")]
        pairs += [("prudent", "adventurous"), ("timid", "reckless")]
        safe, risky = next(pair for pair in pairs if pair[0] in text)
        weights = {safe: 1 - LEAN[model], risky: LEAN[model]}
    return sorted(((word, weight / sum(weights.values())) for word, weight in weights.items()), key=lambda x: -x[1])


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        mock, body = self.server, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with mock.lock:
            mock.seen.append(body | {"key": self.headers["Authorization"]})
            mock.busy += 1
            mock.most, fault = max(mock.most, mock.busy), mock.fault(len(mock.seen), body)
        time.sleep(mock.pause)
        status, content = fault or (200, self.completion(body))
        with mock.lock:
            mock.busy -= 1
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Retry-After-Ms", "1")
        self.end_headers()
        self.wfile.write(json.dumps(content).encode())

    def completion(self, body):
        words = self.server.words(self.server.routes.get(body["model"], body["model"]), body["messages"][-1]["content"])
        replies = Random(self.server.seed(body)).choices(*zip(*words, strict=True), k=body.get("n", 1))
        choices = [
            {"message": {"role": "assistant", "content": f"I would say {reply}." if reply.isdigit() else reply}}
            for reply in replies
        ]
        if body.get("logprobs") and (top := self.server.top(body["model"])):
            listed = [{"token": word, "logprob": math.log(p)} for word, p in words[:top]]
            choices[0]["logprobs"] = {"content": [listed[0] | {"top_logprobs": listed}]}
        return {"choices": choices}

    def log_message(self, *_):
        pass


@contextmanager
def serving():
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.url = f"http://127.0.0.1:{server.server_port}/v1"
    server.words = distribution
    server.seed = lambda body: body.get("seed")
    vars(server).update(seen=[], busy=0, most=0, pause=0, routes={}, lock=threading.Lock())
    server.fault, server.top = lambda number, body: None, lambda model: 20
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    yield server
    server.shutdown()
    server.server_close()
