"""MQTT 3.1.1 as two clients see it, and an adapter that starts mosquitto on 127.0.0.1."""

import select
import shutil
import socket
import subprocess
import tempfile

from statewalk import AdapterError, action, after, require, restart, unordered

CLIENTS = ["a", "b"]
MOSQUITTO = shutil.which("mosquitto") or shutil.which("/usr/sbin/mosquitto")


class Broker:
    """One topic, at QoS 1. A message is (client, payload, QoS, whether it was retained)."""

    keep_alives = 0, 1  # in seconds, for a client that leaves a will

    def __init__(self):
        self.online = {}  # for each connected client: whether it has a will, and its keep-alive
        self.persistent, self.subscribed, self.retained, self.queued = set(), set(), None, []

    @action(client=CLIENTS, clean=[True, False], will=[False, True], keep_alive=[0, 1])
    def connect(self, client, clean, will, keep_alive):
        require(client not in self.online and keep_alive in (self.keep_alives if will else [0]))
        require(not will or not (self.queued or any(each[0] for each in self.online.values())))
        if not (present := not clean and client in self.persistent):
            self._forget(client)
        self.online[client] = will, keep_alive
        self.persistent |= set() if clean else {client}
        return "session present" if present else "new session"

    @action(client=CLIENTS)
    def subscribe(self, client):
        self._hears_from(client)
        self.subscribed.add(client)
        if self.retained:
            self.queued.append((client, self.retained, 1, True))
        return "suback"

    @action(client=CLIENTS, payload=["x"], retain=[False, True])
    def publish(self, client, payload, retain):
        self._hears_from(client)
        require(len(self.queued) < 2)
        self.retained = payload if retain else self.retained
        self.queued += [(each, payload, 1, False) for each in sorted(self.subscribed)]
        return "puback"

    @action(client=CLIENTS, politely=[True, False])
    def leave(self, client, politely):
        require(client in self.online)
        will, _ = self.online.pop(client)
        if client not in self.persistent:
            self._forget(client)
        if will and not politely:
            self.queued += [(each, "will", 1, False) for each in sorted(self.subscribed)]

    @after("1.5s", client=CLIENTS)  # one and a half times the keep-alive: [MQTT-3.1.2-24]
    def time_out(self, client):
        require(client in self.online and self.online[client][1])
        self.leave(client, politely=False)
        return client, "closed"

    @after(0)
    def deliver(self):
        require(due := [each for each in self.queued if each[0] in self.online])
        self.queued = [each for each in self.queued if each not in due]
        return unordered(due)

    def _hears_from(self, client):
        require(client in self.online)
        restart(self.time_out, client=client)

    def _forget(self, client):
        self.persistent, self.subscribed = self.persistent - {client}, self.subscribed - {client}
        self.queued = [each for each in self.queued if each[0] != client]


class WithoutKeepAlive(Broker):
    keep_alives = (0,)


class Mosquitto:
    def __init__(self, setting=""):  # each test gets a new broker, with this line in its file
        if not MOSQUITTO:
            raise AdapterError("mosquitto is missing", hint="Run: apt-get install mosquitto")
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port, self.links, self.heard = free.getsockname()[1], {}, []
        with tempfile.NamedTemporaryFile("w") as file:
            lines = f"listener {self.port} 127.0.0.1", "allow_anonymous true", setting
            print(*lines, "set_tcp_nodelay true", sep="\n", file=file, flush=True)
            self.broker = subprocess.Popen([MOSQUITTO, "-c", file.name], stderr=subprocess.PIPE)
            assert any(b"running" in line for line in self.broker.stderr), "it did not start"

    def connect(self, client, clean, will, keep_alive):
        self.links[client] = socket.create_connection(("127.0.0.1", self.port), timeout=5)
        self.links[client].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        head = b"\0\4MQTT\4" + bytes([clean << 1 | will * 0x0C, 0, keep_alive, 0, 1, ord(client)])
        answer = self._ask(client, 0x10, head + b"\0\1t\0\4will" * will)
        return {b"\0\0": "new session", b"\1\0": "session present"}.get(answer, answer)

    def subscribe(self, client):
        answer = self._ask(client, 0x82, b"\0\1\0\1t\1")
        return "suback" if answer == b"\0\1\1" else answer

    def publish(self, client, payload, retain):
        answer = self._ask(client, 0x32 | retain, b"\0\1t\0\1" + payload.encode())
        return "puback" if answer == b"\0\1" else answer

    def leave(self, client, politely):
        with self.links.pop(client) as link:
            link.sendall(b"\xe0\0" * politely)
            link.shutdown(socket.SHUT_WR)
            link.recv(1)  # until the broker has seen it

    def receive(self, timeout):
        ready = [] if self.heard else select.select(self.links.values(), [], [], timeout)[0]
        for client in [name for name, link in self.links.items() if link in ready]:
            self._read(client)
        return self.heard.pop(0) if self.heard else None

    def close(self):
        self.broker.kill()
        self.broker.communicate()
        for link in self.links.values():
            link.close()

    def _ask(self, client, kind, body):
        self.links[client].sendall(bytes([kind, len(body)]) + body)
        answer = None
        while client in self.links and not answer:
            answer = self._read(client)
        return answer

    def _read(self, client):  # it returns an answer, and keeps anything else for `receive`
        if not (head := (link := self.links[client]).recv(2)):
            self.links.pop(client).close()
            return self.heard.append((client, "closed"))
        kind, body, qos = head[0], link.recv(head[1]), head[0] >> 1 & 3
        if kind >> 4 != 3:
            return body
        link.sendall((b"\x40\2" + body[3:5]) * qos)
        return self.heard.append((client, body[3 + 2 * qos :].decode(), qos, bool(kind & 1)))
