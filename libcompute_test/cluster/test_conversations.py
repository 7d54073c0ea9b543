"""Plays recorded conversations to today's server and to today's client, on loopback.

conversations/version_1.txt is between two programs of release 1.0, and version_2.txt between two of
the first release with that version. Each line is a sender and a frame. To record another version,
run this with `record FILE`, with COMPUTE_BIN naming that release's programs, and with ../cli in
PYTHONPATH.
"""

import os
import pathlib
import selectors
import socket
import struct
import subprocess
import sys
import threading
import unittest

from test_serve import BIN, DIRECT_MESSAGE, ServeTest

RECORDINGS = sorted((pathlib.Path(__file__).resolve().parent / "conversations").glob("*.txt"))
RELEASE, REPORT = 10, 13


def read_frame(connection):
    """Returns the next frame, or nothing at the end."""
    header = connection.recv(32, socket.MSG_WAITALL)
    size = struct.unpack(">I", header[4:8])[0] if header else 0
    return header + (connection.recv(size, socket.MSG_WAITALL) if size else b"")


def verb_of(frame):
    return frame[41] if frame[0] == DIRECT_MESSAGE else None


def matters(frame):
    """Heartbeats and releases depend on the timing."""
    return len(frame) > 32 and verb_of(frame) != RELEASE


def next_frame(connection):
    while (frame := read_frame(connection)) and not matters(frame):
        pass
    return frame


def answer_in(frame):
    """Returns the request that a frame answers, with the answer's values, error code and arrays."""
    if verb_of(frame) != REPORT:
        return None
    request, _, count = struct.unpack_from("<QQQ", frame, 42)
    end = 66
    for _ in range(count):
        end += 35 + 8 * frame[end + 24]
    body = end + 8
    answers, _, _, failed, code = frame[body:body + 5]
    arrays = frame[body + struct.unpack_from("<Q", frame, end)[0]:]
    return (request, frame[66:end], code if failed else None, arrays) if answers else None


def load(path):
    return [(sender, bytes.fromhex(text))
            for sender, text in map(str.split, path.read_text().splitlines())]


def run_client(listener):
    return subprocess.run(
        [BIN / "compute-cluster-test", "--test-case=a conversation with all*"], text=True,
        capture_output=True, timeout=600,
        env={**os.environ, "COMPUTE_DEVICE": "0",
             "COMPUTE_TEST_NODE": f"127.0.0.1:{listener.getsockname()[1]}"})


def serve_with(listener, talk):
    """Gives each connection to `talk`, until the listener closes."""
    def loop():
        try:
            while True:
                with listener.accept()[0] as client:
                    talk(client)
        except OSError:
            pass
    threading.Thread(target=loop, daemon=True).start()


class Conversations(ServeTest):
    def test_the_server_answers_as_recorded(self):
        self.assertEqual(len(RECORDINGS), 2)
        address = self.serve("--allow-source")[1]
        for path in RECORDINGS:
            with self.subTest(path.name), self.dial(address) as server:
                server.settimeout(None)
                answers = {}
                for sender, frame in load(path):
                    if sender == "client":
                        server.sendall(frame)
                    elif verb_of(frame) is None:
                        self.assertEqual(next_frame(server)[32:58], frame[32:58])
                    elif recorded := answer_in(frame):
                        while recorded[0] not in answers:
                            if found := answer_in(next_frame(server)):
                                answers[found[0]] = found
                        self.assertEqual(answers[recorded[0]], recorded)

    def test_the_client_asks_as_recorded(self):
        for path in RECORDINGS:
            asked = []

            def play(client):
                for sender, frame in load(path):
                    if sender == "server":
                        client.sendall(frame)
                    elif (found := next_frame(client)) and verb_of(frame) is not None:
                        asked.append((found.hex(), frame.hex()))
                while read_frame(client):
                    pass

            with self.subTest(path.name), socket.create_server(("127.0.0.1", 0)) as listener:
                serve_with(listener, play)
                done = run_client(listener)
                self.assertEqual(done.returncode, 0, done.stdout)
                self.assertGreater(len(asked), 40)
                for found, recorded in asked:
                    self.assertEqual(found, recorded)


def record(path):
    words = [BIN / "compute", "serve", "--port", "0", "--allow-source", "--device", "0"]
    conversations = []

    def relay(client):
        lines = []
        conversations.append(lines)
        with socket.create_connection(("127.0.0.1", port)) as server, \
                selectors.DefaultSelector() as ends:
            ends.register(client, selectors.EVENT_READ, ("client", server))
            ends.register(server, selectors.EVENT_READ, ("server", client))
            while frame := read_frame((ready := ends.select()[0][0]).fileobj):
                sender, receiver = ready.data
                if matters(frame):
                    lines.append(f"{sender} {frame.hex()}\n")
                receiver.sendall(frame)

    with subprocess.Popen(words, text=True, stdout=subprocess.PIPE) as process, \
            socket.create_server(("127.0.0.1", 0)) as listener:
        port = int(process.stdout.readline().split(":")[-1])
        serve_with(listener, relay)
        done = run_client(listener)
        process.terminate()
    done.check_returncode()
    pathlib.Path(path).write_text("".join(conversations[0]))


if __name__ == "__main__":
    if sys.argv[1:2] == ["record"]:
        record(sys.argv[2])
    else:
        unittest.main(defaultTest="Conversations")
