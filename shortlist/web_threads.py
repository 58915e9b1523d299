"""Keeps Django on a few threads of its own, so that a slow reader holds none of them.

Granian's thread for a request is blocked for as long as the reader takes, and cannot be interrupted. So Granian may
start one for each connection, and those only wait and send. Database connections belong to the threads here.
"""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from contextvars import copy_context
from wsgiref.types import StartResponse, WSGIEnvironment

from django.core.handlers.wsgi import WSGIHandler
from django.http import FileResponse, StreamingHttpResponse

VIEW_THREADS = 15


class OnOwnThreads:
    """A WSGI application that runs another."""

    def __init__(self, application: WSGIHandler) -> None:
        self._application = application
        self._views = ThreadPoolExecutor(VIEW_THREADS, "view")
        # Downloads take turns to compute a part, or together they would slow every page.
        self._downloads = ThreadPoolExecutor(1, "download")

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        return self._views.submit(self._respond, environ, start_response).result()

    def _respond(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        response = self._application(environ, start_response)
        if isinstance(response, StreamingHttpResponse) and not isinstance(response, FileResponse):
            return self._parts(response)
        with closing(response):
            return list(response)

    def _parts(self, response: StreamingHttpResponse) -> Iterator[bytes]:
        parts, own = iter(response), copy_context()  # one download's context must not reach another
        try:
            while (part := self._downloads.submit(own.run, lambda: next(parts, None)).result()) is not None:
                yield part
        finally:
            self._downloads.submit(own.run, response.close).result()
