"""Connects server.yaml to h11, with one method for each input."""

import h11


class Server:
    def reset(self):
        self.connection = h11.Connection(h11.SERVER)

    def request(self):
        return self._receive(b"POST / HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\n")

    def request_data(self):
        return self._receive(b"2\r\nhi\r\n")

    def request_end(self):
        return self._receive(b"0\r\n\r\n")

    def send_continue(self):
        return self._send(h11.InformationalResponse(status_code=100, headers=[]))

    def send_response(self):
        return self._send(h11.Response(status_code=200, headers=[]))

    def send_last_response(self):
        return self._send(h11.Response(status_code=200, headers=[("Connection", "close")]))

    def send_data(self):
        return self._send(h11.Data(data=b"hello"))

    def send_end(self):
        return self._send(h11.EndOfMessage())

    def next_cycle(self):
        try:
            self.connection.start_next_cycle()
        except h11.LocalProtocolError:
            return "LocalProtocolError"
        return "ok"

    def our_state(self):
        return self.connection.our_state

    def _receive(self, data):
        self.connection.receive_data(data)
        try:
            return type(self.connection.next_event()).__name__
        except h11.RemoteProtocolError:
            return "RemoteProtocolError"

    def _send(self, event):
        try:
            self.connection.send(event)
        except h11.LocalProtocolError:
            return "LocalProtocolError"
        return "sent"


class Faulty(Server):
    """A planted fault: a connection that is asked to start its next cycle early is not usable."""

    def next_cycle(self):
        if self.connection.states == {h11.CLIENT: h11.DONE, h11.SERVER: h11.SEND_BODY}:
            self.connection.send_failed()
        return super().next_cycle()
