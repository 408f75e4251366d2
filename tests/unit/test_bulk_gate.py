"""Large bodies enter memory only as earlier ones leave it."""

import asyncio

from webcrawl.frontier import Fetch, Purpose, State
from webcrawl.transport import bulk


def test_a_large_body_waits_until_the_one_before_it_is_finished(monkeypatch):
    monkeypatch.setattr(bulk, "_PATIENCE", 60)
    gate, fetch = bulk.BulkGate(), Fetch.outside_graph("http://a.test/", Purpose.ENTRY, state=State.READING)
    gate.admit(fetch, 20 << 20)

    async def wait():
        waiting = asyncio.ensure_future(gate.wait())
        await asyncio.sleep(0.02)
        assert not waiting.done()
        fetch.state = State.DONE
        await asyncio.wait_for(waiting, 30)

    asyncio.run(wait())
