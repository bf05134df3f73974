"""Evaluates a model while TRL or transformers trains it."""

import os
from pathlib import Path
from typing import Any

from transformers import TrainerCallback

from visgeo.errors import VisgeoError, brief
from visgeo.evaluation import Evaluation, evaluate, write_report
from visgeo.models.local import Local
from visgeo.models.local.generation import Generator


class EvaluationCallback(TrainerCallback):
    """Runs a suite before training, every so many steps and at the end. Add it with `trainer.add_callback`.

    Each entry's reward is logged as `visgeo/ENTRY`, and each evaluation is saved as a run of the model `step-N`.
    The main process generates alone, so the whole model must be on its device. The other processes wait for it, and
    give up after 30 minutes: for a longer evaluation, raise `ddp_timeout` in the trainer's config.

    Args:
        trainer: The trainer whose model is evaluated, and whose log gets the figures.
        suite: A built-in suite, an environment, or a TOML file.
        every: The number of steps between evaluations.
        output: The folder for the runs and their report; by default `visgeo` in the trainer's own.
        **settings: Passed on to `visgeo.evaluate`, such as `arguments`, `examples` and `sampling`.
    """

    def __init__(
        self,
        trainer: Any,
        suite: str | os.PathLike[str] = "smoke",
        every: int = 100,
        output: str | os.PathLike[str] | None = None,
        **settings: Any,
    ) -> None:
        if type(every) is not int or every < 1:
            raise VisgeoError(f"every is {brief(every)}. Give a whole number of steps, 1 or more.")
        self.output = Path(output or Path(trainer.args.output_dir, "visgeo"))
        self._trainer, self._suite, self._every, self._settings = trainer, suite, every, settings
        self._last_step: int | None = None

    def _evaluation(self, step: int) -> Evaluation:
        model = self._trainer.accelerator.unwrap_model(self._trainer.model)
        generator = Generator(model, self._trainer.processing_class)
        local = Local(f"step-{step}", self._settings.get("concurrency"), generator)
        was_training = model.training
        model.eval()
        try:
            return evaluate(local, self._suite, self.output, report=False, **self._settings)
        finally:
            model.train(was_training)

    def _evaluate(self, state: Any, control: Any) -> None:
        if not state.is_world_process_zero or state.global_step == self._last_step:
            return
        self._last_step = state.global_step
        figures = {f"visgeo/{result.entry}": result.reward.mean for result in self._evaluation(state.global_step)}
        write_report(self.output)
        # Not through `trainer.log`, with which TRL would hand over and clear the training figures that it gathers.
        state.log_history.append(figures | {"step": state.global_step})
        should_log = control.should_log
        self._trainer.callback_handler.on_log(self._trainer.args, state, control, figures)
        control.should_log = should_log

    def on_train_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        """Evaluates the model before its first step, unless training is being resumed."""
        if state.global_step == 0:
            self._evaluate(state, control)

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        """Evaluates the model every so many steps, and after the last."""
        if state.global_step % self._every == 0 or control.should_training_stop:
            self._evaluate(state, control)
