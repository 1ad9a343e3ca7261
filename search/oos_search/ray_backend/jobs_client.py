"""Connects to a cluster's Jobs API, after checking that its Ray and Python versions match ours."""

import platform
from http import HTTPStatus
from typing import Final

import ray
import requests
from aiohttp import ClientConnectionError
from ray.exceptions import AuthenticationError
from ray.job_submission import JobSubmissionClient

from oos_search.process.environment import environment
from oos_search.ray_backend.internals import give_requests_a_timeout, token_headers
from oos_trainers.core.retries import is_transient, retrying
from oos_trainers.errors import InputError, OutageError

TIMEOUT_SECONDS: Final = 10
REQUEST_SECONDS: Final = 60


def connect(address: str) -> JobSubmissionClient:
    headers = _authorisation()
    theirs = _versions(address, headers)
    ours = {"Ray": ray.__version__, "Python": _minor(platform.python_version())}
    for name, version in ours.items():
        if theirs[name] != version:
            raise InputError(
                f"The cluster at {address} runs {name} {theirs[name]}, and this is {version}. "
                "Install the same on both."
            )
    # RAY_ADDRESS overrides the client's argument, and only this variable overrides RAY_ADDRESS.
    with environment(RAY_API_SERVER_ADDRESS=address):
        client = JobSubmissionClient(address, headers=headers)
    give_requests_a_timeout(client, REQUEST_SECONDS)
    return client


def is_outage(error: Exception) -> bool:
    """Ray's client streams a log with aiohttp, and makes its other calls with requests."""
    lost = requests.ConnectionError, requests.Timeout, requests.exceptions.ChunkedEncodingError
    return is_transient(error, *lost, ClientConnectionError)


def _authorisation() -> dict[str, str]:
    try:
        return token_headers()
    except AuthenticationError:  # There is no token. The cluster decides whether it needs one.
        return {"authorization": "Bearer none"}


def _versions(address: str, headers: dict[str, str]) -> dict[str, str]:
    # Asked directly, because Ray's client would wait for ever on an address that does not answer.
    url = f"{address}/api/v0/cluster_metadata"

    def ask() -> requests.Response:
        response = requests.get(url, headers=headers, timeout=TIMEOUT_SECONDS)
        if response.status_code not in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            response.raise_for_status()
        return response

    try:
        if not (response := retrying(ask, is_outage)).ok:
            raise InputError(
                f"The cluster at {address} refused the token. Set RAY_AUTH_TOKEN to the cluster's."
            )
        found = response.json()["data"]
        return {"Ray": found["rayVersion"], "Python": _minor(found["pythonVersion"])}
    except (requests.RequestException, KeyError, TypeError) as error:
        raise (OutageError if is_outage(error) else InputError)(
            f"No Ray cluster answers at {address}. Give --cluster its dashboard's address, "
            "such as http://127.0.0.1:8265."
        ) from None


def _minor(version: str) -> str:
    return ".".join(version.split(".")[:2])
