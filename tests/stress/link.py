"""A network path to a database, which a test can cut."""

import contextlib
import selectors
import socket
import threading


class Link:
    """Relays connections from `port` on loopback to a unix socket, as `mode` says:

    "up"      everything gets through
    "reset"   connections are closed
    "silent"  nothing gets through until the mode changes, and then it arrives late
    "deaf"    requests get through, but an answer closes the connection instead
    """

    def __init__(self, socket_path):
        self.mode = "up"
        self._socket_path = str(socket_path)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self._closed = threading.Event()
        self._threads = [threading.Thread(target=self._accept)]
        self._threads[0].start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._closed.set()
        self._listener.shutdown(socket.SHUT_RDWR)
        # The first is the one that adds the others.
        for thread in self._threads:
            thread.join()
        self._listener.close()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                self._threads.append(threading.Thread(target=self._relay, args=[client]))
                self._threads[-1].start()

    def _relay(self, client):
        server = socket.socket(socket.AF_UNIX)
        selector = selectors.PollSelector()
        with client, server, selector, contextlib.suppress(OSError):
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            server.connect(self._socket_path)
            selector.register(client, selectors.EVENT_READ, server)
            selector.register(server, selectors.EVENT_READ, client)
            while self.mode != "reset" and not self._closed.is_set():
                if self.mode == "silent":
                    self._closed.wait(0.05)
                    continue
                for key, _ in selector.select(0.05):
                    data = key.fileobj.recv(1 << 16)
                    if not data or (self.mode == "deaf" and key.fileobj is server):
                        return
                    key.data.sendall(data)
