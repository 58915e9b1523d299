"""The key directory, from which stores fetch the public key that verifies our signed requests."""

import json

from django.http import Http404, HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

CONTENT_TYPE = "application/http-message-signatures-directory+json"


@require_safe
def key_directory(request: HttpRequest) -> HttpResponse:
    from verification.bot_auth import site_signer  # imported late, since cryptography is slow to import

    signer = site_signer()
    if signer is None:
        raise Http404
    body = json.dumps(signer.directory).encode()
    headers = signer.directory_headers(request.get_host().lower().removesuffix(":443"), body)
    headers["Cache-Control"] = "max-age=3600, no-transform"  # compressing it would break its digest
    return HttpResponse(body, content_type=CONTENT_TYPE, headers=headers)
