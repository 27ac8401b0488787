"""LangGraph: a store, and a hook that gives the model its memory and records each turn."""

from graphsvc.adapters.langgraph_hook import MemoryHook
from graphsvc.adapters.langgraph_store import GraphsvcStore

__all__ = ["GraphsvcStore", "MemoryHook"]
