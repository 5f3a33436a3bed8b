"""Bring one address into one file over HTTP, through the failures that pass."""

import shutil
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from urllib.parse import urlsplit

import requests
import urllib3
from tqdm import tqdm

from cssam.io.geo.failures import DownloadError, NotFound, Unreachable
from cssam.io.limits import LimitError

CONNECT_SECONDS = 3.0
SILENCE_SECONDS = 10.0
QUERY_SILENCE_SECONDS = 60.0  # NCBI builds the answer to a query before it sends any
FIRST_WAIT = 0.5
LONGEST_WAIT = 60.0
TRIES = 5
TRIES_IF_ABSENT = 3  # NCBI's 404s come and go under load, but most are true.


class Setback(Exception):
    """A failed try. `status` is HTTP's, 200 for a bad body, and None if nothing answered."""

    def __init__(self, cause: str, status: int | None = 200, wait: float = 0.0) -> None:
        super().__init__(cause)
        self.status, self.wait = status, wait


class Transfer:
    """One file on its way. A try that follows a cut connection asks only for the rest."""

    def __init__(self, url: str, target: Path, label: str, most_bytes: int) -> None:
        self.url, self.target, self.label, self.most_bytes = url, target, label, most_bytes
        self.version: str | None = None

    def run(self, find_damage: Callable[[Path], str | None]) -> None:
        began, statuses = time.monotonic(), []
        while True:
            try:
                self._try_once()
                self.version = None
                if damage := find_damage(self.target):
                    raise Setback(damage)
                return
            except Setback as setback:
                statuses.append(setback.status)
                if _is_hopeless(statuses, time.monotonic() - began):
                    raise self._failure(setback, len(statuses)) from None
                wait = FIRST_WAIT * (0.5 if setback.status == 404 else 2 ** (len(statuses) - 1))
                time.sleep(min(max(wait, setback.wait), LONGEST_WAIT))

    def _try_once(self) -> None:
        with self._request() as response:
            status = response.status_code
            if status not in (200, 206):
                self.version = None
                after = response.headers.get("Retry-After", "")
                wait = float(after) if after.isdecimal() else 0.0
                raise Setback(f"the server answered {status}", status, wait)
            self.version = response.headers.get("ETag") or response.headers.get("Last-Modified")
            try:
                self._receive(response)
            except urllib3.exceptions.HTTPError:
                raise Setback("the connection was cut") from None

    def _request(self) -> requests.Response:
        headers = {"Accept-Encoding": "identity", "User-Agent": "cssam"}
        if self.version:
            headers |= {"Range": f"bytes={self.target.stat().st_size}-", "If-Range": self.version}
        silence = QUERY_SILENCE_SECONDS if "?" in self.url else SILENCE_SECONDS
        answer: Future[requests.Response] = Future()

        def ask() -> None:
            timeout = (CONNECT_SECONDS, silence)
            try:
                answer.set_result(
                    requests.get(self.url, headers=headers, stream=True, timeout=timeout)
                )
            except Exception as error:
                answer.set_exception(error)

        # requests' own timeout leaves out the name lookup, and starts again for each of a host's
        # addresses, so behind a firewall that drops packets it would wait for a long time.
        threading.Thread(target=ask, daemon=True).start()
        try:
            return answer.result(silence)
        except requests.exceptions.SSLError:
            raise Setback("its certificate was not accepted", None) from None
        except requests.Timeout, TimeoutError:
            raise Setback("no answer in time", None) from None
        except requests.RequestException as error:
            if error.args and isinstance(error.args[0], urllib3.exceptions.ProtocolError):
                raise Setback("the connection was cut") from None
            raise Setback("no connection", None) from None

    def _receive(self, response: requests.Response) -> None:
        resumed = response.status_code == 206
        with self.target.open("ab" if resumed else "wb") as file:
            left = response.raw.length_remaining
            total = None if left is None else file.tell() + left
            self._check_size(total or 0)
            if (left or 0) > shutil.disk_usage(self.target.parent).free:
                raise DownloadError(f"{self.target.parent} has no room for {self.label}.")
            with tqdm(
                desc=self.label,
                total=total,
                initial=file.tell(),
                unit="B",
                unit_scale=True,
                mininterval=0.5,
                disable=not self.label,
            ) as progress:
                # Undecoded, since some servers declare a .gz file's compression as their own.
                for chunk in response.raw.stream(1 << 16, decode_content=False):
                    progress.update(file.write(chunk))
                    self._check_size(file.tell())

    def _check_size(self, size: int) -> None:
        if size > self.most_bytes:
            raise LimitError(
                f"{public_address(self.url)} is larger than the limit of "
                f"{self.most_bytes / 2**20:,.0f} MB for such a download."
            )

    def _failure(self, setback: Setback, tries: int) -> DownloadError:
        address = public_address(self.url)
        if setback.status is None:
            return Unreachable(
                f"{urlsplit(address).netloc} cannot be reached ({setback}). Check the network, or "
                "name a copy of GEO's files with --geo-mirror FOLDER_OR_URL. "
                "`cssam demo` needs no network."
            )
        # Object stores answer 403 for a file that they lack.
        if setback.status in (403, 404, 410):
            return NotFound(f"{address} is not available: {setback}.")
        return DownloadError(
            f"{address} could not be downloaded in {tries} tries: {setback}. "
            "Try again later, or name a copy of GEO's files with --geo-mirror FOLDER_OR_URL."
        )


def _is_hopeless(statuses: list[int | None], seconds: float) -> bool:
    if not any(statuses):  # Nothing has ever answered, so say so soon.
        return len(statuses) > 1 or seconds > CONNECT_SECONDS
    refused = statuses[-1] in (400, 401, 410)
    return refused or statuses.count(404) >= TRIES_IF_ABSENT or len(statuses) >= TRIES


def public_address(url: str) -> str:
    """The address without a mirror's user and password, for messages and reports."""
    parts = urlsplit(url)
    return parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
