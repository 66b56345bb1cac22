"""Parse the API's `usage` object in a transcript's reply. The parser rejects an impossible count."""

from typing import Annotated, Any

from msgspec import Meta, Struct

from claude_code.billing import MAX_COUNT, Consultation, Tokens

Count = Annotated[int, Meta(ge=0, le=MAX_COUNT)]

_REPLY_OF_VERTEX = "msg_vrtx_"
_NO_REGION = (None, "", "global", "not_available")


class _Writes(Struct, gc=False):
    ephemeral_5m_input_tokens: Count | None = 0
    ephemeral_1h_input_tokens: Count | None = 0


class _ServerTools(Struct, gc=False):
    web_search_requests: Count | None = 0


class _Counts(Struct, gc=False):
    input_tokens: Count | None = 0
    output_tokens: Count | None = 0
    cache_read_input_tokens: Count | None = 0
    cache_creation_input_tokens: Count | None = 0
    cache_creation: _Writes | None = None

    def tokens(self) -> Tokens:
        """Return the token counts. Older clients do not split cache writes by lifetime."""
        short, hour = self.cache_creation_input_tokens or 0, 0
        if writes := self.cache_creation:
            hour = writes.ephemeral_1h_input_tokens or 0
            short = max(writes.ephemeral_5m_input_tokens or 0, short - hour)
        return Tokens(self.input_tokens or 0, self.output_tokens or 0, self.cache_read_input_tokens or 0, short, hour)


class _Iteration(_Counts, gc=False):
    type: Any = None
    model: Any = None


class ApiUsage(_Counts, gc=False):
    speed: Any = None
    inference_geo: Any = None
    server_tool_use: _ServerTools | None = None
    iterations: list[_Iteration] | None = None

    def is_regional(self, reply_id: str) -> bool:
        """Return whether the request paid a regional premium, for US data residency or a Vertex endpoint."""
        region = self.inference_geo
        return region not in _NO_REGION and (region == "us" or reply_id.startswith(_REPLY_OF_VERTEX))

    def reread(self) -> int:
        """Return the prompt tokens of all the model's turns but the last, which the usage's own counts include."""
        return sum([turn.tokens().prompt for turn in self.iterations or () if turn.type == "message"][:-1])

    def consultations(self) -> tuple[Consultation, ...]:
        """Return the advisor's turns. The usage's own counts already include every other kind of iteration."""
        turns = [turn for turn in self.iterations or () if turn.type == "advisor_message"]
        return tuple([Consultation(str(turn.model), turn.tokens()) for turn in turns])
