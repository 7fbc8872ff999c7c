"""Why the app ends, when it is not because the person has quit."""

from collections.abc import Callable


class Shutdown:
    """Why the app is ending: the first signal and the first unexpected error, from any thread."""

    def __init__(self) -> None:
        self.signal: int | None = None
        self.fault: BaseException | None = None
        # Printed once the screen has gone.
        self.remarks: list[str] = []
        self.close_app: Callable[[], None] = lambda: None

    @property
    def has_begun(self) -> bool:
        return self.signal is not None or self.fault is not None

    def by_signal(self, number: int) -> None:
        self.signal = self.signal or number
        self.close_app()

    def by_fault(self, error: BaseException) -> None:
        self.fault = self.fault or error
        self.close_app()
