"""The tool class for verl's tool agent. The `tools.yaml` of an export names it, once for each tool."""

import asyncio
from typing import Any

from verl.tools.base_tool import BaseTool
from verl.tools.schemas import ToolResponse

from visgeo import images
from visgeo.adapters.episode_rows import toolbox_for
from visgeo.episodes import Episode
from visgeo.episodes.calls import Call


def _question_picture(agent_data: Any) -> bytes | None:
    """The picture as the row holds it. verl has resized the one in `agent_data.image_data`."""
    for message in getattr(agent_data, "messages", ()):
        if message["role"] == "user" and isinstance(message["content"], list):
            for part in message["content"]:
                if part.get("bytes"):
                    return part["bytes"]
    return None


class _Rollout:
    """The episode that all tools of one rollout share."""

    def __init__(self, record: str, picture: bytes | None) -> None:
        self._record, self._picture = record, picture
        self._episode: Episode | None = None
        self._turn = asyncio.Lock()  # verl starts the calls of a turn together, and their order matters

    def _carry_out(self, name: str, arguments: Any) -> tuple[Call, ToolResponse]:
        if self._episode is None:
            self._episode = Episode(list, toolbox_for(self._record, self._picture))
        call = self._episode.call(name, arguments)
        encoded = call.image_bytes()
        if encoded is None:
            return call, ToolResponse(text=call.text)
        return call, ToolResponse(text=call.text, image=[images.as_seen(encoded)])

    async def call(self, name: str, arguments: Any) -> tuple[Call, ToolResponse]:
        async with self._turn:
            return await asyncio.to_thread(self._carry_out, name, arguments)


class EpisodeTool(BaseTool):
    """One of visgeo's tools, which its schema names. A call earns no reward."""

    def __init__(self, config: dict[str, Any], tool_schema: Any) -> None:
        super().__init__(config, tool_schema)
        self._records: dict[str, str] = {}

    async def create(self, instance_id: str | None = None, **kwargs: Any) -> tuple[str, ToolResponse]:
        """Notes the row of the call that follows. verl does this for every call, and releases it afterwards."""
        created, response = await super().create(instance_id)
        self._records[created] = kwargs["create_kwargs"]["episode"]
        return created, response

    async def execute(
        self, instance_id: str, parameters: Any, **kwargs: Any
    ) -> tuple[ToolResponse, float, dict[str, Any]]:
        """Carries out a call in the episode of the rollout that `agent_data` belongs to."""
        agent_data = kwargs["agent_data"]
        # An attribute ends with the rollout, while `extra_fields` would be sent on with the batch.
        if not hasattr(agent_data, "visgeo_rollout"):
            agent_data.visgeo_rollout = _Rollout(self._records[instance_id], _question_picture(agent_data))
        call, response = await agent_data.visgeo_rollout.call(self.name, parameters)
        return response, 0.0, {"is_good": call.is_good}

    async def release(self, instance_id: str, **kwargs: Any) -> None:
        """Forgets the row of a call."""
        self._records.pop(instance_id, None)
