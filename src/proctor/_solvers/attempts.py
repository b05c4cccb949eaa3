"""One answer, or another after the model has been told what failed."""

from proctor._core.model import Sampling
from proctor._core.record import Step
from proctor._core.task import Task
from proctor._solvers.feedback import feedback
from proctor._solvers.solver import Answer, Conversation, Solver, Tools


def single(task: Task, model: Conversation, tools: Tools) -> Answer:
    return model.ask().text


def repair(task: Task, model: Conversation, tools: Tools) -> Answer:
    reply, failed = model.ask(), []
    for _ in range((model.sampling.attempts or 1) - 1):
        if not (attempt := Step(reply, tools.verify(reply.text))).failed:
            break
        failed.append(attempt)
        reply = model.ask(feedback(task, failed))
    return reply.text


def solver_for(sampling: Sampling) -> Solver:
    return repair if sampling.attempts else single
