from collections.abc import Callable

from django.http import HttpRequest
from django.http.response import HttpResponseBase

from index.integrity import history

Handler = Callable[[HttpRequest], HttpResponseBase]


def record_user_in_history(get_response: Handler) -> Handler:
    """Credits the changes that a request makes to its logged-in user."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        # The user is read lazily, because reading the session keeps a public page out of the cache.
        with history.acting_as(lambda: request.user.pk):
            return get_response(request)

    return middleware
