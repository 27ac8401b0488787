"""The use cases that the API and the commands call. `bootstrap.py` builds them."""

from dataclasses import dataclass

from graphsvc.admin.api_keys import ApiKeyRepository
from graphsvc.admin.erasure import ErasureService
from graphsvc.admin.health import HealthCheck
from graphsvc.memory.agents import AgentRepository
from graphsvc.memory.consolidation.worker import Consolidator
from graphsvc.memory.context.explanation import Explainer
from graphsvc.memory.context.profile_cache import ProfileBlocks
from graphsvc.memory.context.prompt import PromptBuilder
from graphsvc.memory.context.recall import Recall
from graphsvc.memory.lifecycle.editing import MemoryEditor
from graphsvc.memory.lifecycle.histories import ChatHistories
from graphsvc.memory.lifecycle.reviews import RevisionReviewer
from graphsvc.memory.lifecycle.safe_wipe import SafeWipe
from graphsvc.memory.lifecycle.upkeep import Upkeep
from graphsvc.memory.matching import MemoryMatcher
from graphsvc.memory.repository import MemoryRepository
from graphsvc.memory.retrieval.retriever import Retriever
from graphsvc.memory.write.imports import MemoryImporter
from graphsvc.memory.write.writer import MemoryWriter
from graphsvc.workflows.definitions import WorkflowService
from graphsvc.workflows.hooks.service import HookService
from graphsvc.workflows.reminders import ReminderService
from graphsvc.workflows.repository import WorkflowRepository
from graphsvc.workflows.runs.inbox import Inbox
from graphsvc.workflows.runs.service import RunService
from graphsvc.workflows.runs.subscriptions import SubscriptionFeed
from graphsvc.workflows.triggers.firing import TriggerDispatcher
from graphsvc.workflows.triggers.service import TriggerService


@dataclass(frozen=True, kw_only=True)
class Service:
    """It has no database and no model, so a resolver can reach those only through a use case."""

    agents: AgentRepository
    memories: MemoryRepository
    matcher: MemoryMatcher
    writer: MemoryWriter
    importer: MemoryImporter
    histories: ChatHistories
    editor: MemoryEditor
    reviewer: RevisionReviewer
    consolidator: Consolidator
    explainer: Explainer
    retriever: Retriever
    recall: Recall
    profiles: ProfileBlocks
    prompts: PromptBuilder
    safe_wipe: SafeWipe
    upkeep: Upkeep

    workflows: WorkflowRepository
    definitions: WorkflowService
    runs: RunService
    hooks: HookService
    triggers: TriggerService
    reminders: ReminderService
    firing: TriggerDispatcher
    feed: SubscriptionFeed
    inbox: Inbox

    api_keys: ApiKeyRepository
    erasure: ErasureService
    health: HealthCheck
