"""Stops the program at chosen system calls, so that a fault comes at an exact moment."""

import ctypes
import errno
import fcntl
import os
import platform
import select
import signal
import socket
import struct
import subprocess
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from program import PROGRAM, TIMEOUT_SECONDS, Result

# Their numbers on x86-64 and on ARM, which has only the newer call of each pair.
NUMBERS = {
    "seccomp": ([317], [277]),
    "create": ([257], [56]),
    "read": ([17], [67]),
    "library read": ([0], [63]),
    "write": ([1, 326], [64, 285]),
    "sync": ([74, 306], [82, 267]),
    "mkdir": ([83, 258], [34]),
    "link": ([86, 265], [37]),
    "rename": ([82, 264, 316], [38, 276]),
    "remove": ([84, 87, 263], [35]),
}
OWN_NUMBERS = {name: both[platform.machine() == "aarch64"] for name, both in NUMBERS.items()}
NAMES = {number: name for name, numbers in OWN_NUMBERS.items() for number in numbers}
CHANGES = ("create", "write", "sync", "mkdir", "link", "rename", "remove")
UNNAMED = os.O_TMPFILE & ~os.O_DIRECTORY


@dataclass
class Call:
    name: str
    process: subprocess.Popen
    thread: int
    arguments: tuple

    def file(self):
        """For a call that takes a descriptor."""
        return Path(f"/proc/{self.process.pid}/fd/{self.arguments[0]}").resolve()


def filter_for(names):
    load, if_equal, if_any, answer = 0x20, 0x15, 0x45, 0x06
    allow, notify, flags = 0x7FFF0000, 0x7FC00000, 32
    steps = [(load, 0, 0, 0)]
    for name in set(names) - {"create"}:
        for number in OWN_NUMBERS[name]:
            steps += [(if_equal, 0, 1, number), (answer, 0, 0, notify)]
    if "create" in names:
        steps += [(if_equal, 0, 3, *OWN_NUMBERS["create"]), (load, 0, 0, flags)]
        steps += [(if_any, 0, 1, os.O_CREAT | UNNAMED), (answer, 0, 0, notify)]
    return [struct.pack("HBBI", *step) for step in [*steps, (answer, 0, 0, allow)]]


def install(steps, channel):
    """In the child: Linux asks whoever has the descriptor before each of these calls."""
    libc = ctypes.CDLL(None)
    code = ctypes.create_string_buffer(b"".join(steps))
    no_new_privileges, set_filter, with_listener = 38, 1, 8
    libc.prctl(no_new_privileges, 1, 0, 0, 0)
    program = struct.pack("HP", len(steps), ctypes.addressof(code))
    listener = libc.syscall(*OWN_NUMBERS["seccomp"], set_filter, with_listener, program)
    socket.send_fds(channel, [b"."], [listener])
    for stop in signal.SIGINT, signal.SIGHUP:
        signal.signal(stop, signal.SIG_DFL)


def answer_call(listener, process, on_call, has_unnamed_files):
    receive, send, go_on = 0xC0502100, 0xC0182101, 1
    message = bytearray(80)
    fcntl.ioctl(listener, receive, message)
    ticket, thread, _, number, _, _, *arguments = struct.unpack("QIIiIQ6Q", message)
    call = Call(NAMES[number], process, thread, arguments)
    if call.name == "create" and arguments[2] & UNNAMED and not has_unnamed_files:
        failure = errno.EOPNOTSUPP
    elif call.name == "write" and call.file().name.startswith("memfd:"):
        failure = None
    else:
        failure = on_call(call)
    reply = struct.pack("QqiI", ticket, 0, -(failure or 0), 0 if failure else go_on)
    fcntl.ioctl(listener, send, reply)


def supervised(arguments, on_call, names=CHANGES, has_unnamed_files=True):
    """Runs the program, and `on_call` before each call. If that returns an errno, the call fails.

    Without unnamed files, the file system is like NFS.
    """
    ours, theirs = socket.socketpair()
    with ours, in_memory() as out, in_memory() as err:
        # Its end of the socket is its input, and so closes when it ends.
        with theirs:
            process = subprocess.Popen(
                [PROGRAM, *map(str, arguments)],
                stdin=theirs,
                stdout=out,
                stderr=err,
                close_fds=False,
                preexec_fn=lambda: install(filter_for(names), theirs),  # noqa: PLW1509
            )
        (listener,) = socket.recv_fds(ours, 1, 1)[1]
        try:
            events = select.poll()
            events.register(listener, select.POLLIN)
            events.register(ours, select.POLLIN)
            while ours.fileno() not in (ready := dict(events.poll(TIMEOUT_SECONDS * 1000))):
                assert ready, "the program hangs"
                if ready[listener] & select.POLLIN:
                    with suppress(FileNotFoundError):  # A signal has ended the call.
                        answer_call(listener, process, on_call, has_unnamed_files)
            process.wait()
        finally:
            process.kill()
            os.close(listener)
        return Result(process.wait(), *written(out, err))


def in_memory():
    """For the program's own streams, whose writes are let through."""
    return os.fdopen(ctypes.CDLL(None).memfd_create(b"stream", 1), "rb")


def written(out, err):
    out.seek(0)
    err.seek(0)
    return out.read(), err.read().decode()


def calls_of(arguments, names=CHANGES, **options):
    """The names of the calls that a whole run makes."""
    calls = []
    result = supervised(arguments, lambda call: calls.append(call.name), names, **options)
    assert result.status == 0, result.err
    return calls


def at_call(index, act):
    """An `on_call` that acts once. If that gives an errno, all later calls fail with it too."""

    def on_call(call):
        on_call.count += 1
        if on_call.count == index + 1:
            on_call.failure = act(call)
        return on_call.failure

    on_call.count, on_call.failure = 0, None
    return on_call
