"""What an endpoint's error means. Servers agree on little but the status, so wording counts too."""

import re

from footwork.models.chat.protocol import Fault

_QUOTA = re.compile(r"insufficient_quota|billing_(hard_limit|not_active)|credit balance is too low")
_MODERATION = re.compile(r"flagged|moderation|content[_ ](filter|policy|management)|invalid_prompt")
_BAD_KEY = re.compile(r"api[_ ]key[_ ](not valid|invalid)|(invalid|incorrect)[_ ]api[_ ]key")
_NO_MODEL = re.compile(
    r"model_not_found|not a valid model|(invalid|unknown) model"
    r"|model\b.{0,200}(not found|not exist)"
)
_OVERFLOW = re.compile(
    r"context[_ ](length|size|window|limit)|(prompt|input).{0,40} too long|request too large"
    r"|maximum (model length|number of tokens)|max_(completion_)?tokens.{0,40} too large"
    r"|greater than max_model_len|range of max_tokens"
)
_ABOUT_OUTPUT = re.compile(r"max_(completion_)?tokens|in the (completion|output)|output tokens")
_PARAMETERS = {
    "max_tokens": re.compile(r"max_tokens.{0,80}(not supported|use .?max_completion_tokens)"),
    "temperature": re.compile(
        r"temperature.{0,40}(not support|deprecated|not allowed)"
        r"|(unsupported|not support|invalid|unrecognized).{0,40}temperature"
    ),
    "response_format": re.compile(r"response.format|json.schema|structured.output|parse grammar"),
    "tools": re.compile(
        r"tool.choice|support.{0,20} tool|tools.{0,30}(requires|not supported)"
        r"|thought.signature|reasoning_content.{0,60}passed back"  # State that is not sent back.
    ),
}


class RequestFailure(Exception):
    """One request failed. `billed` says whether the server may have charged for it."""

    def __init__(
        self,
        fault: Fault,
        detail: str = "",
        *,
        billed: bool = False,
        retry_after: float | None = None,
    ) -> None:
        self.fault = fault
        self.detail = detail
        self.billed = billed
        self.retry_after = retry_after

    def blames(self, parameter: str) -> bool:
        """Whether the server says that it does not take this parameter."""
        # A missing feature may also be a 404 (OpenRouter) or a 500 (llama.cpp).
        is_feature = parameter in ("response_format", "tools")
        possible = self.fault == "rejected" or (
            is_feature and self.fault in ("not_found", "server_error")
        )
        return possible and bool(_PARAMETERS[parameter].search(self.detail.lower()))

    def blames_output_length(self) -> bool:
        """Whether the prompt might fit if fewer tokens were kept for the reply."""
        return self.fault == "overflow" and bool(_ABOUT_OUTPUT.search(self.detail.lower()))


def classify(status: int, error: str) -> Fault:
    """The fault behind an HTTP status and the error that came with it."""
    error = error.lower()
    if status in (400, 403) and _MODERATION.search(error):
        return "refused"
    if status == 402 and re.search("in.flight", error):  # OpenRouter reserves credit for each.
        return "rate_limited"
    if status == 402 or (status in (400, 403, 429) and _QUOTA.search(error)):
        return "out_of_quota"
    if status in (401, 403, 407) or (status == 400 and _BAD_KEY.search(error)):
        return "unauthorized"
    if status == 429:
        return "overflow" if "request too large" in error else "rate_limited"
    if status in (503, 529):
        return "overloaded"
    if status in (408, 504, 524):
        return "timeout"
    if status == 413 or _OVERFLOW.search(error):
        return "overflow"
    if status < 400 or status in (404, 405, 501) or (status < 500 and _NO_MODEL.search(error)):
        return "not_found"
    return "server_error" if status >= 500 or status == 409 else "rejected"
