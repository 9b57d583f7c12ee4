"""Drives an h2 client connection in memory, playing the server's frames to it."""

from h2.connection import H2Connection
from h2.events import StreamReset
from h2.exceptions import FlowControlError
from hyperframe.frame import SettingsFrame, WindowUpdateFrame

STREAM = 1
REQUEST = [(":method", "POST"), (":scheme", "https"), (":authority", "localhost"), (":path", "/")]


class Client:
    connection_class = H2Connection

    def reset(self):
        self.connection = self.connection_class()
        self.connection.initiate_connection()

    def open(self):
        self.connection.send_headers(STREAM, REQUEST)
        return self._window()

    def send(self, size):
        try:
            self.connection.send_data(STREAM, bytes(size))
        except FlowControlError:
            return "blocked"
        return self._window()

    def settings(self, window):
        return self._receive(SettingsFrame(settings={SettingsFrame.INITIAL_WINDOW_SIZE: window}))

    def stream_update(self, increment):
        return self._receive(WindowUpdateFrame(STREAM, window_increment=increment))

    def connection_update(self, increment):
        return self._receive(WindowUpdateFrame(0, window_increment=increment))

    def _receive(self, frame):
        try:
            events = self.connection.receive_data(frame.serialize())
        except FlowControlError:
            return "goaway"
        return "reset" if any(isinstance(each, StreamReset) for each in events) else self._window()

    def _window(self):
        return "window", self.connection.local_flow_control_window(STREAM)


class _OffByOneConnection(H2Connection):
    def send_data(self, stream_id, data, **options):
        if len(data) >= self.local_flow_control_window(stream_id):
            raise FlowControlError("the window is full")
        super().send_data(stream_id, data, **options)


class OffByOne(Client):
    """The client with a planted fault: it refuses data that fills the window exactly."""

    connection_class = _OffByOneConnection
