"""Serves ClickHouse's real engine, from the package chdb-core, as its HTTP interface would. It prints its port, and ends with its input."""

import base64
import os
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import chdb

ZONE = "Asia/Seoul"
# The settings of each account, whose password is "s3cret-word".
ACCOUNTS = {"admin": {}, "reader": {"readonly": "1"}}
keeper = chdb.connect(sys.argv[1])


def run(statement, options, account, form):
    connection = chdb.connect(sys.argv[1])
    try:
        params = {name[6:]: value for name, value in options.items() if name.startswith("param_")}
        settings = {name: value for name, value in options.items() if not name.startswith("param_") and name != "database"}
        connection.query("USE " + options.get("database", "default"))
        for some in ({"session_timezone": ZONE}, account, settings):
            if some:
                connection.query("SET " + ", ".join(f"{name} = '{value}'" for name, value in some.items()))
        return connection.query(statement, form, params=params).bytes()
    finally:
        connection.close()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        statement = self.rfile.read(int(self.headers["Content-Length"])).decode()
        user, _, password = base64.b64decode(self.headers["Authorization"].split()[1]).decode().partition(":")
        if user not in ACCOUNTS or password != "s3cret-word":
            return self.answer(403, f"Code: 516. DB::Exception: {user}: Authentication failed. (AUTHENTICATION_FAILED)".encode())
        options = dict(parse_qsl(urlsplit(self.path).query, keep_blank_values=True))
        try:
            self.answer(200, run(statement, options, ACCOUNTS[user], self.headers.get("X-ClickHouse-Format", "TabSeparated")))
        except Exception as failure:
            self.answer(500, str(failure).encode())

    def answer(self, status, body):
        self.send_response(status)
        self.send_header("X-ClickHouse-Timezone", ZONE)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
threading.Thread(target=server.serve_forever, daemon=True).start()
print(server.server_port, flush=True)
sys.stdin.read()
os._exit(0)
