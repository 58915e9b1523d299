"""Windows as files."""

from django.http import HttpRequest, HttpResponse

from index import exports
from index.views.data.base import JSON, open_data, public_window


@open_data
def window_json(request: HttpRequest, industry: str, key: str) -> HttpResponse:
    return HttpResponse(exports.window_json(public_window(industry, key)), JSON)
