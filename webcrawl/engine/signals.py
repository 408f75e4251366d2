"""Sends Scrapy's signals. Each request causes about ten, and most have no receiver."""

from typing import Any

from pydispatch import dispatcher
from scrapy.signalmanager import SignalManager

_CONNECTIONS, _ANY, _ANY_SENDER = dispatcher.connections, dispatcher.Any, id(dispatcher.Any)


class LeanSignals(SignalManager):
    """Does not send a signal that has no receiver."""

    def _is_heard(self, signal: object) -> bool:
        ours = _CONNECTIONS.get(id(self.sender), ())
        return signal in ours or _ANY in ours or _ANY_SENDER in _CONNECTIONS

    def send_catch_log(self, signal: Any, **kwargs: Any) -> list[tuple[Any, Any]]:
        return (
            super().send_catch_log(signal, **kwargs) if self._is_heard(signal) or "sender" in kwargs else []
        )

    async def send_catch_log_async(self, signal: Any, **kwargs: Any) -> list[tuple[Any, Any]]:
        is_heard = self._is_heard(signal) or "sender" in kwargs
        return await super().send_catch_log_async(signal, **kwargs) if is_heard else []
