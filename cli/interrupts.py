"""Making Ctrl-C stop a command at once, even while it is compiling or inside another library's long call."""

import os
import signal
import socket
import sys
import threading
import time

INTERRUPTED = 130
_SECONDS_TO_TIDY_UP = 1.0
was_pressed = threading.Event()


def watch_for_ctrl_c() -> None:
    """Start a thread that ends the process a second after Ctrl-C, unless the process has ended by itself.

    Python raises KeyboardInterrupt only between calls, and Numba's compiler can swallow it. Every file is written whole
    or not at all, so the forced exit loses nothing.
    """
    heard, told = socket.socketpair()
    told.setblocking(False)
    signal.set_wakeup_fd(told.detach(), warn_on_full_buffer=False)

    def watch() -> None:
        while signal.SIGINT not in heard.recv(1):
            pass
        was_pressed.set()
        time.sleep(_SECONDS_TO_TIDY_UP)
        if sys.stderr.isatty():
            os.write(sys.stderr.fileno(), b"\x1b[?25h\n")  # a progress bar hides the cursor
        os._exit(INTERRUPTED)

    threading.Thread(target=watch, daemon=True).start()
