"""The spans of runs, and of their steps."""

from graphsvc.observability.tracing import Span, Tracing
from graphsvc.workflows.records import Run, RunStatus, StepResult
from graphsvc.workflows.runs.transitions import Transition


def describe_step(span: Span, run: Run, step: StepResult) -> None:
    span.set({"gen_ai.tool.name": step.name, **_about(run), **step.usage.subtotals})
    span.text("output", step.output)
    if step.error is not None:
        span.fail(step.error)


def trace_transition(tracing: Tracing, transition: Transition) -> None:
    """A worker's step, a wait and a whole run are known only once they are over."""
    run, before = transition.run, transition.before
    has_own_span = before.steps_json and before.status is RunStatus.RUNNING
    for step in () if has_own_span else transition.steps:
        with tracing.span(
            f"step {step.name}", "tool", run_id=run.id, since=step.started_at
        ) as span:
            describe_step(span, run, step)
            # No span of a model call stands under it, so its tokens are counted here.
            span.set(step.usage.attributes)
    if transition.ends:
        with tracing.root(f"run {run.workflow_name}", run.id, run.created_at) as span:
            span.set(
                {"graphsvc.run.status": run.status.value, **_about(run), **run.usage.subtotals}
            )
            span.text("input", run.input)
            span.text("output", run.output)
            if run.error is not None:
                span.fail(run.error)


def _about(run: Run) -> dict[str, str | int]:
    return {
        "gen_ai.workflow.name": run.workflow_name,
        "gen_ai.agent.id": run.agent_id,
        "graphsvc.run.id": run.id,
        "graphsvc.run.attempt": run.attempt,
        "langsmith.metadata.run_id": run.id,
    }
