"""Every use of Ray's private modules. Check this file before raising Ray's upper bound."""

from functools import partial
from typing import Any, Final

from ray._private import ray_constants
from ray._private.authentication.http_token_authentication import get_auth_headers_if_auth_enabled
from ray._private.state import state
from ray._private.utils import get_num_cpus

MAX_UPLOAD_BYTES: Final = ray_constants.DASHBOARD_CLIENT_MAX_SIZE
SETUP_HOOK_VARIABLE: Final = ray_constants.WORKER_PROCESS_SETUP_HOOK_ENV_VAR
"""It names a function that each worker calls first. Set in a job, the job's supervisor does too."""


def give_requests_a_timeout(client: Any, seconds: float) -> None:
    """Ray's job client has no setting for this, and would wait for ever."""
    client._do_request = partial(client._do_request, timeout=seconds)


def keep_ray_on_loopback() -> None:
    """Stop Ray from listening on every interface, and from probing 8.8.8.8 for its own address.

    Ray reads these settings when it is imported, so environment variables would come too late.
    """
    ray_constants.ENABLE_RAY_CLUSTER = False
    ray_constants.RAY_ENABLE_UV_RUN_RUNTIME_ENV = False


def usable_cpus() -> float:
    """The CPUs that Ray would find on this machine, within any container's limit."""
    return get_num_cpus()


def autoscaled_node_resources() -> list[dict[str, float]]:
    """The resources of each kind of node that the cluster's autoscaler may start."""
    autoscaler = state.get_cluster_config()
    groups = autoscaler.node_group_configs if autoscaler else []
    return [dict(group.resources) for group in groups if group.max_count]


def token_headers() -> dict[str, str]:
    """The HTTP headers that carry Ray's authentication token, if tokens are in use."""
    return get_auth_headers_if_auth_enabled({})
