"""Models for the agent frameworks, which give set replies and keep their prompts."""

from google.adk.models import BaseLlm, LlmResponse
from google.genai import types
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel


class _ForLanggraph(GenericFakeChatModel):
    prompts: list

    def bind_tools(self, tools, **_):
        return self

    def _generate(self, messages, *arguments, **options):
        self.prompts.append(messages)
        return super()._generate(messages, *arguments, **options)


def for_langgraph(*replies):
    return _ForLanggraph(messages=iter(replies), prompts=[])


def content(text, role="user", **more):
    return types.Content(role=role, parts=[types.Part(text=text, **more)])


class ForAdk(BaseLlm):
    model: str = "scripted"
    prompts: list

    async def generate_content_async(self, llm_request, stream=False):
        self.prompts.append(f"{llm_request.config.system_instruction} {llm_request.contents}")
        yield LlmResponse(content=content("Noted.", "model"))
