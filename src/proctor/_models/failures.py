"""Why a request failed, and what can be done about it."""

import json
import random
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from email.utils import mktime_tz, parsedate_tz
from typing import Any

from proctor._models.transcript import Usage

ATTEMPTS = 4
ATTEMPTS_WHEN_RATE_LIMITED = 8
FIRST_WAIT_SECONDS = 0.5
LONGEST_WAIT_SECONDS = 300.0

# Gemini and xAI answer a bad key with 400, as several servers do an unknown model.
_NO_ACCESS = re.compile(
    r"api[ _-]?key|credit balance|(invalid|unknown|no such) model|not a valid model"
    r"|model\b.{0,120}(not found|not exist|decommissioned)|model_not_found",
    re.IGNORECASE,
)
_NO_CREDIT = re.compile(r"insufficient_quota|credit_balance_exhausted|(spend|usage)_limit_exceeded")
_NO_TOOLS = re.compile(
    r"(?i)not support (tool|function)|(tools?|tool[ _](use|call\w*)|function calling)\b.{0,40}"
    r"(not supported|unsupported|not enabled)|enable-auto-tool-choice|requires --jinja"
    r"|no endpoints found that support tool|(unsupported|unrecognized|unknown) .{0,30}\btools\b"
)
_FULL_CONTEXT = re.compile(
    r"(?i)context[ _](length|window|size)|(prompt|input) is too long|input token count"
    r"|maximum (prompt|model) length|request_too_large"
)
_UNPARSED_CALL = re.compile(
    r"(?i)pars(e|ing) (the )?tool[ _]call|tool_use_failed|failed to call a function"
)
_NAMES_RESPONSES = re.compile(r"v1/responses|responses api", re.IGNORECASE)
# The statuses that these errors have when they come before a stream, and not in it.
_STATUS_OF = {"rate_limit_exceeded": 429, "invalid_prompt": 400, "context_length_exceeded": 400}


@dataclass
class RequestError(Exception):
    """With no status, the connection or the stream failed."""

    message: str
    status: int | None = None
    # The server's own names for the error, and for the setting that it objects to.
    codes: str = ""
    param: object = None
    retry_after: float | None = None
    unreachable: bool = False
    # What it was charged for all the same.
    usage: Usage = field(default_factory=Usage)

    def __str__(self) -> str:
        return f"HTTP {self.status}: {self.message}" if self.status else self.message

    @property
    def throttled(self) -> bool:
        """OpenRouter answers 402 while the requests under way hold all of the credit."""
        return self.status == 429 or "in_flight_budget_exhausted" in self.codes

    @property
    def asks_for_responses(self) -> bool:
        return self.status in (400, 404) and bool(_NAMES_RESPONSES.search(self.message))

    @property
    def refuses_tools(self) -> bool:
        return bool(self.status and _NO_TOOLS.search(self.message))

    def ends_access(self, *, has_answered: bool) -> bool:
        """Whether every other request would fail in the same way."""
        if _NO_CREDIT.search(self.codes):
            return True
        if self.status in (401, 402, 404, 405):
            return not self.throttled
        # From a server that has answered, these are about one prompt, or a restart.
        return not has_answered and (
            self.unreachable
            or self.status in (301, 302, 303, 307, 308, 403)
            or (self.status in (400, 422) and bool(_NO_ACCESS.search(self.message)))
        )

    def wait(self, attempts: int) -> float | None:
        """Seconds until the next attempt, or None to give up."""
        passing = self.throttled or self.status in (None, 408, 409) or (self.status or 0) >= 500
        allowed = ATTEMPTS_WHEN_RATE_LIMITED if self.throttled else ATTEMPTS
        asked = self.retry_after or 0.0
        if not passing or is_unparsed_call(self.message):
            return None
        if attempts >= allowed or asked > LONGEST_WAIT_SECONDS:
            return None
        return max(asked, FIRST_WAIT_SECONDS * 2.0 ** (attempts - 1) * random.uniform(0.75, 1))

    def objects_to(self) -> list[str]:
        """The words, in order, that may name a field of the request that it does not accept."""
        if self.status not in (400, 422):
            return []
        if self.param and isinstance(self.param, str):
            return [self.param.lower()]
        return re.findall(r"\w+", re.sub(r"https?://\S+", "", self.message.lower()))


def is_full_context(error: str) -> bool:
    return bool(_FULL_CONTEXT.search(error))


def is_unparsed_call(error: str) -> bool:
    """Some servers answer a model's malformed call with an error of their own."""
    return bool(_UNPARSED_CALL.search(error))


def refusal(status: int, headers: Mapping[str, str], body: str) -> RequestError:
    try:
        document = json.loads(body)
    except (ValueError, RecursionError):
        document = None
    error = _described(_error_object(document), body.strip())
    error.status, error.retry_after = status, _retry_after(headers.get("retry-after", "").strip())
    if error.retry_after and error.retry_after > LONGEST_WAIT_SECONDS:
        error.message += f" (the server asks for a wait of {error.retry_after:,.0f} s)"
    return error


def stream_failure(event: object) -> RequestError:
    """An error that is sent after the status 200."""
    fields = _error_object(event)
    error, code = _described(fields, json.dumps(event)), fields.get("code")
    error.message = f"The reply failed: {error.message}"
    error.status = code if code in range(400, 600) else _STATUS_OF.get(str(code))
    return error


def _described(error: Mapping[str, Any], otherwise: str) -> RequestError:
    message = str(error.get("message") or otherwise or "no reason given")
    # OpenRouter's additions. `raw` is the error of the provider behind it.
    metadata = error["metadata"] if isinstance(error.get("metadata"), dict) else {}
    if metadata.get("raw"):
        message += f": {metadata['raw']}"
    codes = f"{error.get('code')} {error.get('type')} {metadata.get('reason')}"
    return RequestError(message, codes=codes, param=error.get("param"))


def _error_object(document: object) -> Mapping[str, Any]:
    match document:
        case {"error": str(message)}:
            return {"message": message}
        case {"error": dict(error)} | [{"error": dict(error)}] | dict(error):
            return error
    return {}


def _retry_after(header: str) -> float | None:
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", header):
        return float(header)
    try:
        date = parsedate_tz(header)
        return mktime_tz(date) - time.time() if date else None
    except (ValueError, OverflowError):
        return None
