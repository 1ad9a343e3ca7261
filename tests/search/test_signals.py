import signal
import threading

import pytest
import ray

from oos_search.process.signals import Terminated, stopping_on_sigterm


@pytest.mark.parametrize("sent", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_is_told_from_the_other_while_ray_waits(ray_running, sent):
    waiting = ray.remote(lambda: threading.Event().wait(3)).remote()
    # A shell's background job ignores SIGINT.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt) as raised, stopping_on_sigterm():
        threading.Timer(0.3, signal.raise_signal, [sent]).start()
        ray.get(waiting)
    signal.signal(signal.SIGINT, before)
    assert (raised.type is Terminated) == (sent == signal.SIGTERM)
