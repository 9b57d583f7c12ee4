"""A small REST API on SQLite, and a client that starts one of its own on 127.0.0.1."""

import json
import sqlite3
import threading
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, HTTPServer

LISTING = "SELECT * FROM orders WHERE user = ?"
LEAKY_LISTING = "SELECT * FROM orders WHERE user = ? OR paid"


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def respond(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status, answer = self.answer(self.server.database.execute, self.headers["User"], body)
        data = json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST = do_DELETE = respond  # noqa: N815

    def answer(self, sql, user, body):
        def orders(query, *values):
            rows = sql(query, values)
            return [{"id": id, "item": item, "paid": bool(paid)} for id, _, item, paid in rows]

        match self.command, self.path.split("/")[1:]:
            case "DELETE", ["orders"]:
                sql("DELETE FROM orders")
                return 200, None
            case "GET", ["orders"]:
                return 200, orders(self.server.listing, user)
            case "POST", ["orders"]:
                new = sql("INSERT INTO orders VALUES (NULL, ?, ?, 0)", (user, body["item"]))
                return 201, orders("SELECT * FROM orders WHERE id = ?", new.lastrowid)[0]
            case method, ["orders", id, *_]:
                found = orders("SELECT * FROM orders WHERE id = ? AND user = ?", id, user)
                if not found:
                    return 404, None
                if method == "GET":
                    return 200, found[0]
                if found[0]["paid"]:
                    return 409, None
                change = (
                    "DELETE FROM orders" if method == "DELETE" else "UPDATE orders SET paid = 1"
                )
                sql(f"{change} WHERE id = ?", (id,))
                return 200, None
        return 404, None

    def log_message(self, *arguments):
        pass


class Client:
    """With `leaky`, the server has a planted fault: its list shows others' paid orders."""

    def __init__(self, leaky=False):
        self.server = server = HTTPServer(("127.0.0.1", 0), Handler)
        server.listing = LEAKY_LISTING if leaky else LISTING
        server.database = sqlite3.connect(":memory:", check_same_thread=False)
        server.database.execute("CREATE TABLE orders (id INTEGER PRIMARY KEY, user, item, paid)")
        self.connection = HTTPConnection(*server.server_address)
        self.connection.connect()
        self.thread = threading.Thread(target=server.handle_request, daemon=True)
        self.thread.start()

    def call(self, user, method, path, body=None):
        self.connection.request(method, path, json.dumps(body).encode(), {"User": user})
        response = self.connection.getresponse()
        return response.status, json.load(response)

    def reset(self):
        self.call("admin", "DELETE", "/orders")

    def close(self):
        self.connection.close()
        self.thread.join()
        self.server.server_close()
        self.server.database.close()
