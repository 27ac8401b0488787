"""Takes a run's current step, or the next entry of its loop, and says what that changes."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from graphsvc.observability.tracing import Tracing
from graphsvc.runtime import clock
from graphsvc.shared.errors import ActionError
from graphsvc.shared.limits import MAX_LOOP_OUTPUT_BYTES, MAX_RUN_ENTRIES
from graphsvc.workflows.actions.action_executor import ActionContext, ActionExecutor, error_message
from graphsvc.workflows.actions.retries import step_gap
from graphsvc.workflows.actions.templates import template_variables
from graphsvc.workflows.conditions.evaluation import entries_of, holds, is_about_entry
from graphsvc.workflows.hooks.hook_dispatcher import HookDispatcher
from graphsvc.workflows.records import Run, Step, StepResult
from graphsvc.workflows.runs.run_store import Change
from graphsvc.workflows.runs.spans import describe_step
from graphsvc.workflows.runs.transitions import Transition


@dataclass
class Progress:
    """The results of a run's steps so far, and the outputs of the loop that it is in."""

    steps: list[StepResult] = field(default_factory=list)
    outputs: list[Any] = field(default_factory=list)
    output_bytes: int = 0

    def add(self, results: Sequence[StepResult]) -> None:
        """In the order that they were recorded."""
        for each in results:
            if each.index is None:
                self.steps.append(each)
                self.outputs, self.output_bytes = [], 0
            elif each.error is None:
                self.outputs.append(each.output)
                self.output_bytes += len(json.dumps(each.output, ensure_ascii=False).encode())


@dataclass(frozen=True)
class StepExecutor:
    actions: ActionExecutor
    dispatcher: HookDispatcher
    tracing: Tracing
    default_gaps: Sequence[float]

    async def take(self, run: Run, step: Step, progress: Progress) -> Change:
        variables = template_variables(run, progress.steps, StepResult(step.name))
        context = ActionContext(f"{run.id}-{run.step_index}", run, variables, clock.now())
        if run.loop:
            return await self._take_entry(step, context, run.loop.items, progress)
        try:
            is_for_step = step.when and not (step.for_each and is_about_entry(step.when))
            if is_for_step and await _is_skipped(step, context):
                skipped = StepResult(step.name, skipped=True)
                return lambda each: each.end_step(skipped, variables["output"])
            if step.for_each:
                items = await _items(step.for_each, context)
                return lambda each: each.begin_loop(items)
        except ActionError as failure:
            failed = StepResult(step.name, error=str(failure))
            return lambda each: each.end_step(failed)
        if step.waits:
            return Transition.wait
        result, gap = await self._execute(step, context)
        if gap is None:
            return lambda each: each.end_step(result)
        return lambda each: each.retry_later(result, gap)

    async def _take_entry(
        self, step: Step, context: ActionContext, items: Sequence[Any], progress: Progress
    ) -> Change:
        outputs, index, gap = progress.outputs, len(progress.outputs), None
        if progress.output_bytes > MAX_LOOP_OUTPUT_BYTES:
            error = (
                f"The outputs of its first {index} entries are over the limit of "
                f"{MAX_LOOP_OUTPUT_BYTES} bytes, so the others were not taken."
            )
            return lambda each: each.end_step(StepResult(step.name, error=error))
        variables = {**context.variables, "item": items[index], "index": index}
        context = replace(context, id=f"{context.id}-{index}", variables=variables)
        try:
            if step.when and is_about_entry(step.when) and await _is_skipped(step, context):
                result = StepResult(step.name, skipped=True)
            else:
                result, gap = await self._execute(step, context)
        except ActionError as failure:
            result = StepResult(step.name, error=str(failure))
        entry = replace(result, index=index)
        if gap is None:
            return lambda each: each.end_entry(entry, outputs)
        return lambda each: each.retry_later(entry, gap)

    async def _execute(self, step: Step, context: ActionContext) -> tuple[StepResult, float | None]:
        """With the seconds until its next try, if it has failed and has one."""
        run, output, error, gap = context.run, None, None, None
        with self.tracing.span(f"step {step.name}", "tool", run_id=run.id) as span:
            try:
                if not run.step_count:
                    await self.dispatcher.wait_for_run(run.id)
                output = await self.actions.execute(step.action, context)
            except Exception as failure:
                error = error_message(failure)
                gap = step_gap(failure, step.retry, run.tries, self.default_gaps)
            result = StepResult(step.name, output, error, context.meter.usage)
            describe_step(span, run, result)
        return result, gap


async def _is_skipped(step: Step, context: ActionContext) -> bool:
    return step.when is not None and not await holds(step.when, context.all_variables)


async def _items(expression: str, context: ActionContext) -> list[Any]:
    items = await entries_of(expression, context.all_variables)
    if context.run.step_count + len(items) > MAX_RUN_ENTRIES:
        raise ActionError(f"Its list takes the run past {MAX_RUN_ENTRIES} steps, the limit.")
    return items
