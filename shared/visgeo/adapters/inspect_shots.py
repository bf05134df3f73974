"""Solved examples as Inspect's messages."""

from inspect_ai.model import ChatMessage, ChatMessageAssistant, ChatMessageUser, ContentImage, ContentText

from visgeo.examples import Example
from visgeo.images import to_data_url


def shots_of(example: Example) -> list[ChatMessage]:
    """The turns that come before the question of `example`."""
    messages: list[ChatMessage] = []
    for shot in example.shots:
        question = ChatMessageUser(content=shot.question.text, source="input")
        if shot.image_bytes is not None:
            parts = [ContentImage(image=to_data_url(shot.image_bytes)), ContentText(text=shot.question.text)]
            question.content = parts if shot.image_first else parts[::-1]
        messages += [question, ChatMessageAssistant(content=shot.shown_answer, source="input")]
    return messages
