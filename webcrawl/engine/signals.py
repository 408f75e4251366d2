"""Sends Scrapy's signals. Each request causes about ten, and most have no receiver."""

from typing import Any

from pydispatch import dispatcher
from scrapy.signalmanager import SignalManager


class LeanSignals(SignalManager):
    """Does not send a signal that has no receiver."""

    def _is_heard(self, signal: object) -> bool:
        ours = dispatcher.connections.get(id(self.sender), ())
        return signal in ours or dispatcher.Any in ours or id(dispatcher.Any) in dispatcher.connections

    def send_catch_log(self, signal: Any, **kwargs: Any) -> list[tuple[Any, Any]]:
        is_heard = self._is_heard(signal) or "sender" in kwargs
        return super().send_catch_log(signal, **kwargs) if is_heard else []

    async def send_catch_log_async(self, signal: Any, **kwargs: Any) -> list[tuple[Any, Any]]:
        is_heard = self._is_heard(signal) or "sender" in kwargs
        return await super().send_catch_log_async(signal, **kwargs) if is_heard else []
