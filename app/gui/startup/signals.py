"""Delivery of SIGINT and SIGTERM through the Qt event loop."""

import signal
import socket

from PySide6.QtCore import QObject, QSocketNotifier, Signal

_TERMINATION_SIGNALS = (signal.SIGINT, signal.SIGTERM)


class TerminationSignalNotifier(QObject):
    """Emits `signal_received` between two Qt events when the process receives a termination signal.

    A Python signal handler runs only when the interpreter next executes bytecode, and then at an arbitrary point. The
    handlers therefore do nothing, and the signal number arrives through the wakeup socket.
    """

    signal_received = Signal(int)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._reader, self._writer = socket.socketpair()
        self._writer.setblocking(False)
        self._notifier = QSocketNotifier(self._reader.fileno(), QSocketNotifier.Type.Read, self)
        self._notifier.activated.connect(self._read_signal)
        signal.set_wakeup_fd(self._writer.fileno())
        for signal_number in _TERMINATION_SIGNALS:
            signal.signal(signal_number, lambda *_: None)

    def _read_signal(self) -> None:
        if (signal_number := self._reader.recv(1)[0]) in _TERMINATION_SIGNALS:
            self.signal_received.emit(signal_number)
