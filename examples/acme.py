"""A small API to practise sealgrade's guides on: python3 acme.py PORT

`POST /v1/emails` needs the key `practice-key`, and sends nothing. Any file in `public/` is served too.
"""

import json
import sys
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

OPENAPI: dict[str, object] = {
    "openapi": "3.1.0",
    "info": {"title": "Acme", "version": "1"},
    "components": {"securitySchemes": {"key": {"type": "http", "scheme": "bearer"}}},
    "security": [{"key": []}],
    "paths": {"/v1/emails": {"post": {"summary": "Send an email", "responses": {"200": {"description": "Sent"}}}}},
}


class Acme(SimpleHTTPRequestHandler):
    def do_GET(self) -> None:
        if self.path == "/openapi.json":
            self.send_json(200, OPENAPI)
        elif self.path == "/pricing":
            self.send_json(200, {"price": "free"})
        else:
            super().do_GET()

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.path != "/v1/emails":
            self.send_json(404, {"error": "There is no such endpoint."})
        elif self.headers.get("Authorization") != "Bearer practice-key":
            self.send_json(401, {"error": "An API key is needed."})
        else:
            self.send_json(200, {"sent": True})

    def send_json(self, status: int, value: object) -> None:
        body = json.dumps(value).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


server = ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), partial(Acme, directory="public"))
print(f"http://127.0.0.1:{server.server_port}/", flush=True)
server.serve_forever()
