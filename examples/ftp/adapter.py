"""Starts a pyftpdlib server on loopback, and talks to it with the standard library's client."""

import ftplib
import io
import logging
import tempfile
import threading
from pathlib import Path

from pyftpdlib.authorizers import DummyAuthorizer
from pyftpdlib.handlers import FTPHandler
from pyftpdlib.ioloop import IOLoop
from pyftpdlib.servers import FTPServer

FILE = "notes.bin"

logging.getLogger("pyftpdlib").addHandler(logging.NullHandler())


class Ftp:
    def __init__(self, attempts=3, guests=False):
        self._home = tempfile.TemporaryDirectory()

        class Handler(FTPHandler):
            authorizer = DummyAuthorizer()
            max_login_attempts = int(attempts)
            auth_failed_timeout = 0.001

        Handler.authorizer.add_user("alice", "open sesame", self._home.name, perm="elradw")
        if guests:
            Handler.authorizer.add_anonymous(self._home.name)
        self._server = FTPServer(("127.0.0.1", 0), Handler, ioloop=IOLoop())
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()
        self._client = ftplib.FTP()

    def _serve(self):
        while not self._closing.is_set():
            self._server.ioloop.loop(timeout=0.005, blocking=False)
        self._server.close_all()

    def reset(self):
        self._client.close()
        for path in Path(self._home.name).iterdir():
            path.unlink()
        self._client.connect(*self._server.address, timeout=10)

    def close(self):
        self._client.close()
        self._closing.set()
        self._thread.join()
        self._home.cleanup()

    def step(self, symbol, /, **args):
        try:
            return getattr(self, f"_{symbol}")(**args)
        except ftplib.Error as refusal:
            code = str(refusal)[:3]
            return [code, "hangup"] if symbol == "password" and self._hung_up() else code

    def _hung_up(self):
        try:
            self._client.sendcmd("NOOP")
        except (EOFError, OSError):
            return True
        return False

    def _user(self, name):
        return self._client.sendcmd(f"USER {name}")[:3]

    def _password(self, secret):
        code = self._client.sendcmd(f"PASS {secret}")[:3]
        self._client.sendcmd("TYPE I")
        return code

    def _store(self, size):
        return self._client.storbinary(f"STOR {FILE}", io.BytesIO(bytes(size)))[:3]

    def _append(self, size):
        return self._client.storbinary(f"APPE {FILE}", io.BytesIO(bytes(size)))[:3]

    def _retrieve(self, offset):
        received = bytearray()
        reply = self._client.retrbinary(f"RETR {FILE}", received.extend, rest=offset)
        return reply[:3], len(received)

    def _store_unique(self):
        code = self._client.storbinary("STOU", io.BytesIO(b"unique"))[:3]
        (name,) = set(self._client.nlst()) - {FILE}
        self._client.sendcmd("TYPE I")
        return code, name

    def _find(self, file):
        return tuple(self._client.sendcmd(f"SIZE {file}").split())

    def _size(self):
        return self._find(FILE)

    def _delete(self):
        return self._client.delete(FILE)[:3]

    def _quit(self):
        return self._client.quit()[:3]


class Login(Ftp):
    """For `statewalk learn`: every input has a reply in every state, even after a hang-up."""

    def step(self, symbol, /, **args):
        try:
            return self._client.sendcmd(" ".join([symbol, *args.values()]))[:3]
        except ftplib.Error as refusal:
            return str(refusal)[:3]
        except (EOFError, OSError):
            return "closed"
